package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gozk/gozk/server"
)

type serverFlags struct {
	standaloneFlags
	ensemble   ensembleFlags
	configFile string
	metrics    string
	logLevel   slog.Level
}

func newServerCommand() *cobra.Command {
	var f serverFlags
	command := &cobra.Command{
		Use:   "server (--standalone | --config FILE | --ensemble N)",
		Short: "Run a ZooKeeper-compatible server",
		Long: "Run a ZooKeeper-compatible server in the foreground. When it is ready it prints\n" +
			"\"listening on HOST:PORT\"; its log goes to stderr.",
		Example: "  gozk server --standalone\n" +
			"  gozk server --standalone --in-memory --listen 127.0.0.1:0\n" +
			"  gozk server --config zoo.cfg\n" +
			"  gozk server --ensemble 3 --observers 1",
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if f.ensemble != (ensembleFlags{}) {
				if !command.Flags().Changed("log-level") {
					f.logLevel = slog.LevelError // or the members' chatter would bury the prompt
				}
				return f.runEnsemble(command.Context(), command.InOrStdin(), command.OutOrStdout(), newLogger(command.ErrOrStderr(), f.logLevel))
			}
			return f.run(command.Context(), command.OutOrStdout(), command.ErrOrStderr())
		},
	}
	flags := command.Flags()
	f.bind(flags)
	f.ensemble.bind(flags)
	flags.StringVar(&f.configFile, "config", "", "take settings from Apache's zoo.cfg `FILE`; flags win over it")
	flags.StringVar(&f.metrics, "metrics", "", "serve Prometheus metrics at `HOST:PORT`")
	flags.TextVar(&f.logLevel, "log-level", slog.LevelInfo, "log from `LEVEL` up: debug, info, warn or error")
	return command
}

func (f *serverFlags) run(ctx context.Context, stdout, stderr io.Writer) error {
	log := newLogger(stderr, f.logLevel)
	config, err := f.config(log)
	if err != nil {
		return err
	}
	s, err := f.start(config)
	if err != nil {
		return err
	}
	fmt.Fprintln(stdout, "listening on", s.Addr())
	select {
	case <-ctx.Done():
		log.Info("stopping")
	case <-s.Done():
	}
	return s.Close()
}

func (f *serverFlags) config(log *slog.Logger) (config server.Config, err error) {
	var ignored []string
	switch {
	case f.configFile != "":
		config, ignored, err = server.ReadConfig(f.configFile)
	case !f.enabled:
		err = errors.New("say which server to run: --standalone, --config zoo.cfg or --ensemble N")
	}
	if f.enabled && config.Ensemble != nil {
		err = fmt.Errorf("%s describes an ensemble, so it cannot go with --standalone", f.configFile)
	}
	if len(ignored) > 0 {
		log.Warn("these settings have no effect in gozk", "file", f.configFile, "keys", strings.Join(ignored, ", "))
	}
	config.Logger, config.MetricsAddr = log, cmp.Or(f.metrics, config.MetricsAddr)
	return config, err
}

func newLogger(w io.Writer, level slog.Level) *slog.Logger {
	return slog.New(slog.NewTextHandler(w, &slog.HandlerOptions{Level: level}))
}
