package main

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/snowducks/snowducks/internal/app"
	"github.com/snowducks/snowducks/internal/home"
	"github.com/snowducks/snowducks/internal/settings"
	"github.com/snowducks/snowducks/session"
)

// workingMemory is what Go's heap is held to beyond --max-memory, as far as collecting garbage can.
const workingMemory = 256 << 20

func serveCommand(s *settings.Settings) *cobra.Command {
	return withSettings(s, &cobra.Command{
		Use:   "serve",
		Short: "Serve Postgres clients from the cache and Snowflake",
		Example: `  snowducks serve --connection dev
  SNOWFLAKE_ACCOUNT=acme-x1 SNOWFLAKE_USER=ada SNOWFLAKE_AUTHENTICATOR=externalbrowser snowducks serve
  snowducks serve --env-file .env --ttl 1h --row-limit 5000`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return serve(command.Context(), command.OutOrStdout(), s, app.Options{}, "")
		},
	})
}

// serve runs a server until ctx ends.
func serve(ctx context.Context, out io.Writer, s *settings.Settings, options app.Options, advice string) error {
	reload := make(chan os.Signal, 1)
	signal.Notify(reload, syscall.SIGHUP)
	defer signal.Stop(reload)
	server, err := start(ctx, s, options)
	if err != nil {
		return err
	}
	defer server.Close()

	address := "'" + strings.ReplaceAll(server.URL(session.DefaultDatabase), "'", "%27") + "'"
	if !isTerminal(out) { // a log must hold no credential
		address = `"$(snowducks url` + homeFlag(s) + `)"`
	}
	fmt.Fprintf(out, "snowducks is ready on %s. Connect with:\n\n    psql %s\n\n%s", server.Address, address, advice)
	if server.ConsoleURL != "" {
		fmt.Fprintf(out, "Or open the console: %s\n", server.ConsoleURL)
	}
	for log := newLog(s); ; {
		select {
		case <-ctx.Done():
			return nil
		case <-reload:
			if err := server.ReloadGrants(); err != nil {
				log.Error("the grants stay as they were", "error", err)
			} else {
				log.Info("reloaded the grants", "file", s.Grants)
			}
		}
	}
}

// start starts a server that has this process to itself.
func start(ctx context.Context, s *settings.Settings, options app.Options) (*app.App, error) {
	if os.Getenv("GOMEMLIMIT") == "" && os.Getenv("GOGC") == "" {
		debug.SetMemoryLimit(int64(s.MaxMemory) + workingMemory)
		debug.SetGCPercent(300)
	}
	options.Log = newLog(s)
	return app.Start(ctx, s, options)
}

func newLog(s *settings.Settings) *slog.Logger {
	if s.LogFormat == "json" {
		return slog.New(slog.NewJSONHandler(os.Stderr, nil))
	}
	return slog.New(slog.NewTextHandler(os.Stderr, nil))
}

func urlCommand(s *settings.Settings) *cobra.Command {
	var local bool
	command := withSettings(s, &cobra.Command{
		Use:   "url",
		Short: "Print the address for Postgres clients, with the owner's password",
		Example: `  psql "$(snowducks url)"
  psql "$(snowducks url --local)"`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) (err error) {
			server, running := home.Folder(s.Home).Running()
			if !running {
				server = home.Server{Address: s.Listen, TLS: s.TLSCert != ""}
			}
			if server.Password, err = home.Folder(s.Home).Password(s.Getenv); err != nil {
				return err
			}
			database := session.DefaultDatabase
			if local {
				database = session.LocalDatabase
			}
			_, err = fmt.Fprintln(command.OutOrStdout(), server.URL(database))
			return err
		},
	})
	command.Flags().BoolVar(&local, "local", false, "address database local, which is DuckDB")
	return command
}

func homeFlag(s *settings.Settings) string {
	if !s.Flags().Changed("home") {
		return ""
	}
	return " --home '" + strings.ReplaceAll(s.Home, "'", `'\''`) + "'"
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}
