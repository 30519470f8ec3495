package main

import (
	"encoding/json"

	"crosscheck/internal/jsondoc"
	"crosscheck/internal/tools"
)

// show prints a tool's reply as JSON, or else for people.
func show[Result any](a *app, reply tools.Reply, err error, forPeople func(Result)) error {
	if err != nil {
		return err
	}
	a.exitCode = reply.ExitCode
	a.saveReceipt(reply)
	if a.asJSON {
		printJSON(reply.JSON)
		return nil
	}
	var result Result
	if err := json.Unmarshal(reply.JSON, &result); err != nil {
		return err
	}
	forPeople(result)
	warnOfUpdate(reply.JSON)
	return nil
}

// printResult is [show] for the result of a command that is no tool.
func printResult[Result any](a *app, result Result, forPeople func(Result)) {
	if a.asJSON {
		printJSON(jsondoc.Encode(result))
	} else {
		forPeople(result)
	}
}
