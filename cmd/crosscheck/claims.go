package main

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"crosscheck/internal/claims"
	"crosscheck/internal/phrase"
	"crosscheck/internal/tools"
)

func init() { commands = append(commands, (*app).claimsCommand) }

func (a *app) claimsCommand() *cobra.Command {
	var in tools.ClaimsInput
	command := &cobra.Command{
		Use: "claims [list | search WORD... | show ID | export SESSION]", Short: "Read the claims that panels and reviews have stored",
		Long: "A claim's standing comes from what backs it: reproduced by a test, quoted from a snapshot, unconfirmed or unbacked.",
		Example: "  crosscheck claims search write-ahead log\n  crosscheck claims show 12\n" +
			"  crosscheck claims export design-review --format mermaid > graph.mmd",
	}
	flags := command.Flags()
	flags.StringVar(&in.SessionID, "session-id", "", "list, search: only this `session`")
	flags.StringVar(&in.Kind, "kind", "", "list, search: only consensus, support, dissent, open_question or finding")
	flags.StringVar(&in.Format, "format", "", "export: json or mermaid (default json)")
	limit := flags.Int("limit", 20, "claims or neighbours on a page, up to 200")
	flags.IntVar(&in.Offset, "offset", 0, "how many claims or neighbours to skip")
	a.addJSONFlag(flags)

	command.RunE = func(command *cobra.Command, args []string) error {
		in.Limit = ifSet(flags, "limit", limit)
		if err := takeClaimsArguments(&in, args); err != nil {
			return err
		}
		return a.withService(tools.Options{}, func(service *tools.Service) error {
			reply, err := service.Run(command.Context(), in, a.progress)
			return show(a, reply, err, printClaims)
		})
	}
	return command
}

func takeClaimsArguments(in *tools.ClaimsInput, args []string) (err error) {
	if len(args) == 0 {
		return nil
	}
	in.Action, args = args[0], args[1:]
	switch {
	case in.Action == "export" && in.Offset != 0:
		return badInput("export prints the whole session: leave out --offset")
	case in.Action == "search":
		in.Query = strings.Join(args, " ")
	case in.Action == "show" && len(args) == 1:
		if in.ID, err = strconv.ParseInt(args[0], 10, 64); err != nil {
			return badInput("%q is not a claim's id: `crosscheck claims list` shows them", args[0])
		}
	case in.Action == "export" && len(args) == 1 && in.SessionID == "":
		in.SessionID = args[0]
	case len(args) > 0:
		return badInput("give list, search WORD..., show ID or export SESSION")
	}
	return nil
}

func printClaims(result tools.ClaimsResult) {
	switch {
	case result.Text != "":
		printExact(result.Text)
	case result.Claim != nil:
		printClaim(*result.Claim, result.Neighbours)
	case len(result.Claims) == 0:
		warn("no claim matches: debate, coordinate, pick and review store them when given a session_id")
	default:
		rows := [][]string{{"ID", "SESSION", "KIND", "STANDING", "PROVIDER", "CLAIM"}}
		for _, c := range result.Claims {
			rows = append(rows, []string{fmt.Sprint(c.ID), c.SessionID, string(c.Kind), string(c.Standing), cmp.Or(claimLine(c.Provider), "-"), claimLine(c.Text)})
		}
		printTable(rows)
	}
	if result.NextOffset != nil {
		warn(fmt.Sprintf("there are %d in all: --offset %d shows the next", *result.Total, *result.NextOffset))
	}
}

func printClaim(c claims.Claim, neighbours []claims.Neighbour) {
	printField("claim", fmt.Sprintf("%d, %s in session %s, %s", c.ID, c.Kind, c.SessionID, time.Unix(c.CreatedAt, 0).Format(time.DateTime)))
	printField("provider", c.Provider)
	printField("text", c.Text)
	printField("standing", string(c.Standing))
	for _, piece := range c.Evidence {
		printField(string(piece.Kind), strings.Join(strings.Fields(fmt.Sprint(piece.Status, " ", piece.Hash, " ", piece.Source)), " ")+"\n"+piece.Quote)
	}
	if c.Confidence != nil {
		printField("confidence", fmt.Sprintf("%v, the model's own", *c.Confidence))
	}
	for _, citation := range c.Citations {
		printField("unchecked", citation)
	}
	if len(neighbours) == 0 {
		return
	}
	rows := [][]string{{"EDGE", "STANDING", "PROVIDER", "NEIGHBOUR"}}
	for _, n := range neighbours {
		rows = append(rows, []string{fmt.Sprintf("%d %s %d", n.Edge.From, n.Edge.Kind, n.Edge.To), string(n.Standing), cmp.Or(claimLine(n.Provider), "-"), claimLine(n.Text)})
	}
	fmt.Println()
	printTable(rows)
}

// claimLine fits a text in a table's cell.
func claimLine(text string) string {
	const width = 90
	return phrase.Shortened(phrase.OneLine(text), width)
}
