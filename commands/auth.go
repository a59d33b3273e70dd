package commands

import (
	"context"
	"errors"
	"strings"

	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/internal/output"
	"github.com/gozk/gozk/internal/wire"
)

var credentialsArg = Arg{Name: "USER[:PASSWORD]", Kind: SecretArg}

// withPassword asks at the prompt for a password that was left out.
func (c *Call) withPassword(ctx context.Context, credentials string) (string, error) {
	if strings.Contains(credentials, ":") || !c.AtPrompt() {
		return credentials, nil
	}
	password, err := c.terminal.Password(ctx, "Password: ")
	return credentials + ":" + password, err
}

func addAuthCommand() *Command {
	return &Command{
		Name:    "addauth",
		Summary: "Add an identity to this session",
		Details: "At the prompt, leave the password out to be asked for it. It is never kept in history. " +
			"A server accepts any digest password: a wrong one just matches no ACL. `connect` forgets what was added.",
		Args:     []Arg{{Name: "SCHEME", Choices: []string{"digest"}}, {Name: credentialsArg.Name, Kind: SecretArg, Optional: true}},
		Effect:   Read,
		Live:     true,
		Examples: []Example{{Line: "addauth digest bob:builder", About: "be bob from now on"}},
		Bind:     noFlags(addAuth),
	}
}

func addAuth(ctx context.Context, c *Call) (err error) {
	credential := client.Credential{Scheme: c.Args[0], Secret: c.Arg(1, "")}
	switch {
	case strings.Contains(credential.Scheme, ":"), credential.Scheme == "digest" && credential.Secret == "":
		return c.command.usageError("addauth needs a scheme and then credentials, as in: addauth digest USER:PASSWORD")
	case credential.Scheme == "digest":
		if credential.Secret, err = c.withPassword(ctx, credential.Secret); err != nil {
			return err
		}
	}
	zk, err := c.Client(ctx)
	if err != nil {
		return err
	}
	return zk.AddAuth(ctx, credential)
}

type identityValue struct {
	Scheme string `json:"scheme"`
	ID     string `json:"id"`
}

func (v identityValue) Text(w *output.Writer) { w.Println(v.ID) }

type identityList []identityValue

func (l identityList) Text(w *output.Writer) {
	w.Paint(output.Faint, "Auth scheme: User")
	w.Print("\n")
	for _, identity := range l {
		w.Println(identity.Scheme + ": " + identity.ID)
	}
}

func whoAmICommand() *Command {
	return &Command{
		Name:     "whoami",
		Summary:  "List the identities that the server knows this session by",
		Effect:   Read,
		Examples: []Example{{Line: "whoami", About: "an address, and any logins"}},
		Bind: noFlags(func(ctx context.Context, c *Call) error {
			zk, err := c.Client(ctx)
			if err != nil {
				return err
			}
			identities, err := zk.WhoAmI(ctx)
			if err != nil {
				return err
			}
			var list identityList
			for _, identity := range identities {
				list = append(list, identityValue(identity))
			}
			return emitRows(c, list, list)
		}),
	}
}

func digestCommand() *Command {
	return &Command{
		Name:     "digest",
		Summary:  "Print the id that stands for a user and password in an ACL",
		Args:     []Arg{credentialsArg},
		Live:     true,
		Examples: []Example{{Line: "digest bob:builder", About: "the ID of digest:ID:cdrwa"}},
		Bind: noFlags(func(ctx context.Context, c *Call) error {
			credentials, err := c.withPassword(ctx, c.Args[0])
			if err != nil {
				return err
			}
			if !strings.Contains(credentials, ":") {
				return errors.New("digest needs USER:PASSWORD")
			}
			return c.Emit(identityValue{"digest", wire.DigestID(credentials)})
		}),
	}
}
