package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/rocelab/rocelab/analyze/lab"
	"github.com/rocelab/rocelab/fabric/unit"
)

func labCommand() *cobra.Command {
	var request lab.Request
	command := &cobra.Command{
		Use:   "lab SCENARIO --inventory FILE [-- COMMAND...]",
		Short: "Serve a simulation as switches and hosts, over SSH and SNMP on loopback",
		Long: `Run a scenario again and again, and serve its switches as NX-OS look-alikes over SSH and SNMP v2c,
and its hosts as Linux ones, on 127.0.0.1 only. Once they listen, FILE is an inventory for
"rocelab collect", and the folder FILE.keys holds fresh credentials. Both go when the lab ends: at
Ctrl-C, after --for, or when COMMAND has run.

Exit codes: 0 done, 1 could not serve or COMMAND failed, 2 bad input.`,
		Example: `  rocelab lab pfc-before-ecn --inventory lab.yaml
  rocelab lab incast --inventory lab.yaml -- rocelab collect lab.yaml --out capture
  rocelab lab dumbbell --inventory lab.yaml --frozen --read-only --jump --for 10m`,
		Args: func(command *cobra.Command, arguments []string) error {
			var err error
			arguments, request.Command, err = splitAtDash(command, arguments)
			switch {
			case err != nil:
				return err
			case len(arguments) > 1:
				return errors.New("a lab serves one scenario: put -- before a command to run beside it")
			case len(arguments) == 1 && request.Inventory == "":
				return errors.New("add --inventory FILE, where the lab says how to reach its devices")
			}
			return needs(`a scenario file, or a built-in that "rocelab scenarios" lists`)(command, arguments)
		},
		ValidArgsFunction: completeOneScenario,
		RunE: func(command *cobra.Command, arguments []string) error {
			request.Scenario = arguments[0]
			return lab.Do(command.Context(), request, command.OutOrStdout(), command.ErrOrStderr())
		},
	}
	overrideFlags(command, &request.Set)
	flags := command.Flags()
	flags.StringVar(&request.Inventory, "inventory", "", "write the inventory to `FILE`")
	flags.Func("pace", "simulate this much `TIME` in each second (default "+lab.DefaultPace.String()+")", simulatedTime(&request.Pace))
	flags.Func("until", "freeze the counters at this simulated `TIME`", simulatedTime(&request.Until))
	flags.BoolVar(&request.Once, "once", false, "freeze the counters when the scenario ends, instead of starting it again")
	flags.BoolVar(&request.Frozen, "frozen", false, "simulate to --until, or to the scenario's end, before listening")
	flags.Func("for", "end the lab after this real `TIME`", realTime(&request.For))
	flags.Func("delay", "hold back each reply for this real `TIME`", realTime(&request.Delay))
	viaFlag(command, &request.Only, "only", "serve over `ssh|snmp` alone; hosts have no SNMP")
	flags.BoolVar(&request.SwitchesOnly, "switches-only", false, "leave the hosts out")
	flags.BoolVar(&request.ReadOnly, "read-only", false, "give an account that may not see the running-config")
	flags.BoolVar(&request.Jump, "jump", false, "make the devices reachable only through a jump host, and so not by SNMP")
	flags.BoolVarP(&request.Quiet, "quiet", "q", false, "print nothing but errors")
	return command
}

func simulatedTime(to *unit.Time) func(string) error {
	return func(text string) error {
		if to.UnmarshalText([]byte(text)) != nil || *to < unit.Nanosecond || *to > 3600*unit.Second {
			return errors.New("write a time from 1ns to 3600s, such as 5ms")
		}
		return nil
	}
}
