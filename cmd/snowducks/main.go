// Command snowducks is a Postgres-protocol cache in front of Snowflake.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/snowducks/snowducks/internal/duck"
	"github.com/snowducks/snowducks/internal/settings"
)

// version is set by the Makefile. Without it, the module's own is used.
var version string

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	if err := rootCommand().ExecuteContext(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "snowducks:", err)
		os.Exit(1)
	}
}

func rootCommand() *cobra.Command {
	s := settings.New()
	root := &cobra.Command{
		Use:   "snowducks",
		Short: "A Postgres-protocol cache in front of Snowflake",
		Long: `snowducks is a Postgres-protocol cache in front of Snowflake. Point any Postgres client at it and
write Snowflake SQL: the first answer comes from the warehouse, and the next from your own machine.

Every setting is a flag, a SNOWDUCKS_* variable and a key of config.toml in the home folder.`,
		Example: `  snowducks demo                      try it, with no Snowflake account
  snowducks serve --connection dev    serve a connection of ~/.snowflake/connections.toml
  psql "$(snowducks url)"             connect to it`,
		Version:       versionText(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetVersionTemplate("{{.Version}}\n")
	root.AddCommand(serveCommand(s), demoCommand(s), urlCommand(s), versionCommand())
	return root
}

// withSettings gives a command the settings' flags, and loads the rest of them before it runs.
func withSettings(s *settings.Settings, command *cobra.Command) *cobra.Command {
	command.PersistentFlags().AddFlagSet(s.Flags())
	command.PersistentPreRunE = func(*cobra.Command, []string) error { return s.Load() }
	command.Flags().SortFlags, command.PersistentFlags().SortFlags = false, false
	return command
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		Run:   func(command *cobra.Command, _ []string) { fmt.Fprintln(command.OutOrStdout(), versionText()) },
	}
}

func versionText() string {
	ours := version
	if info, ok := debug.ReadBuildInfo(); ok && ours == "" {
		ours = info.Main.Version
	}
	return fmt.Sprintf("snowducks %s (DuckDB %s)", ours, duck.Version())
}
