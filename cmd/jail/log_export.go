package main

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/jail-sandbox/jail/internal/audit"
	"github.com/jail-sandbox/jail/internal/otlp"
)

func newLogExportCommand(scope *logScope) *cobra.Command {
	var endpoint string
	var follow bool
	cmd := &cobra.Command{
		Use:   "export [--endpoint URL] [--follow]",
		Short: "Send entries and chain tips to an OpenTelemetry collector",
		Long: `Send the entries that a collector has not received yet, and each log's tip,
over OTLP/HTTP. After a failure, the next export resumes where this one stopped.

Headers come from OTEL_EXPORTER_OTLP_HEADERS. The exit status is 1 if a log no
longer holds what was exported from it.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			collector, err := otlp.NewCollector(endpoint, os.Getenv)
			if err != nil {
				return err
			}
			if err := scope.resolve(); err != nil {
				return err
			}
			var status error
			export := otlp.Export{Collector: collector, Projects: scope.projects, Warn: func(err error) {
				if errors.Is(err, audit.ErrRewritten) {
					status = exitStatus(1)
				}
				warnOn(cmd)(err)
			}}
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			run := export.Once
			if follow {
				run = export.Follow
			}
			if err := run(ctx); err != nil {
				return err
			}
			if _, err := fmt.Fprintf(cmd.OutOrStdout(), "sent %d entries to %s\n", export.Sent, collector); err != nil {
				return err
			}
			return status
		},
	}
	cmd.Flags().StringVar(&endpoint, "endpoint", "", "the collector's `URL` (default: OTEL_EXPORTER_OTLP_ENDPOINT)")
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "keep sending, and wait out outages")
	return cmd
}
