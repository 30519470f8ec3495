package main

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"crosscheck/internal/config"
	"crosscheck/internal/doctor"
	"crosscheck/internal/tools"
	"crosscheck/internal/verify"
)

func (a *app) auditIsolation(ctx context.Context, image string) error {
	return a.operate(tools.Options{OneJob: true, Operator: verify.Operator{Image: image}}, func(v *verify.Verifier, progress func(string)) error {
		home, err := config.Home(os.Getenv)
		if err != nil {
			return err
		}
		target, err := doctor.TargetOf(ctx, v.Environments, home, image, progress)
		if err != nil {
			return err
		}
		audit, err := doctor.Probe(ctx, target, v.Redactor.Credentials)
		if err != nil {
			return err
		}
		audit.Crosscheck, audit.Time = version(), time.Now().UTC().Truncate(time.Second)
		if !audit.AllEnforced {
			a.exitCode = verify.Fail.ExitCode()
		}
		printResult(a, audit, printAudit)
		return nil
	})
}

func printAudit(audit doctor.Audit) {
	printIsolation(&audit.Isolation)
	printField("kernel", audit.Kernel)
	fmt.Println()
	var rows [][]string
	counts := map[string]int{}
	for _, finding := range audit.Probes {
		rows = append(rows, []string{strings.ReplaceAll(finding.Status, "_", " "), finding.Name, finding.Detail})
		counts[finding.Status]++
	}
	printTable(rows)
	fmt.Printf("\n%d enforced, %d not enforced, %d not tested\n", counts[doctor.Enforced], counts[doctor.NotEnforced], counts[doctor.NotTested])
}
