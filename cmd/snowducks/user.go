package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/snowducks/snowducks/internal/password"
)

func userCommand() *cobra.Command {
	return group("user", "Prepare users for the --grants file", &cobra.Command{
		Use:   "hash",
		Short: "Turn a password into the verifier that --grants holds",
		Example: `  snowducks user hash
  snowducks user hash < password.txt`,
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) > 0 {
				return errors.New("the password comes from the prompt or standard input, since an argument stays in your shell's history")
			}
			secret, err := readSecret(command, "Password: ")
			if err != nil {
				return err
			} else if secret == "" {
				return errors.New("the password is empty")
			}
			if isTerminal(os.Stdin) {
				if again, err := readSecret(command, "Again: "); err != nil {
					return err
				} else if again != secret {
					return errors.New("the two passwords differ")
				}
			}
			verifier, err := password.Hash(secret)
			if err == nil {
				_, err = fmt.Fprintln(command.OutOrStdout(), verifier)
			}
			return err
		},
	})
}
