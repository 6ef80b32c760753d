package remote

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const userConfig = `# a remark
Include conf.d/* absent
Host leaf1	leaf2 # two of them
  HostName=%h.fabric.example
  IdentityFile "~/my keys/%r"
  UserKnownHostsFile ~/a ~/b
Match host *.fabric.example !originalhost leaf2
  Port 2200
Match exec "touch ran" host spine*
  User never
Match user root
  Port 1
host leaf* !leaf2
  USER reader
  ProxyJump gate,ops@[2001:db8::1]:23
Host gate
  ProxyJump outer
Host loop
  ProxyJump loop
Host piped
  ProxyCommand nc %h %p
  ProxyJump gate
Host typo
  Port twenty
Host self
  Include config
Host *
  User fallback
`

func TestRoute(t *testing.T) {
	for _, lineEnd := range []string{"\n", "\r\n"} {
		d := &Dialer{Home: t.TempDir(), User: "me"}
		if err := os.MkdirAll(d.inSSHFolder("conf.d"), 0o700); err != nil {
			t.Fatal(err)
		}
		for name, content := range map[string]string{"config": userConfig, "conf.d/gate": "Host gate\n Port 24\n"} {
			if err := os.WriteFile(d.inSSHFolder(name), []byte(strings.ReplaceAll(content, "\n", lineEnd)), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		for _, c := range []struct {
			options Options
			want    string
		}{
			{Options{Address: "leaf1"}, "[jump host fallback@outer:22 jump host fallback@gate:24 jump host ops@[2001:db8::1]:23 reader@leaf1.fabric.example:2200]"},
			{Options{Address: "leaf2"}, "[fallback@leaf2.fabric.example:22]"},
			{Options{Address: "leaf1", Port: 5, Username: "you", Jump: "none"}, "[you@leaf1.fabric.example:5]"},
			{Options{Address: "spine1", Jump: "a@corp@b"}, "[jump host a@corp@b:22 fallback@spine1:22]"},
			{Options{Address: "piped", Jump: "b"}, "[jump host fallback@b:22 fallback@piped:22]"},
			{Options{Address: "piped"}, "config:21: rocelab never runs a ProxyCommand"},
			{Options{Address: "loop"}, "more than 8 jump hosts"},
			{Options{Address: "typo"}, `config:24: the port "twenty"`},
			{Options{Address: "self"}, "config:26: the files include each other"},
			{Options{Address: "a", Jump: "me:hunter2@b"}, "not written as [user@]host[:port]"},
			{Options{Address: "a", Jump: "b:c"}, "not written as [user@]host[:port]"},
			{Options{Address: "a", Config: d.inSSHFolder("absent")}, "cannot read the ssh_config"},
		} {
			route, err := d.route(c.options)
			if got := fmt.Sprint(route, err); !strings.Contains(got, c.want) || strings.Contains(got, "hunter2") {
				t.Errorf("%s: got %s, want %s", c.options.Address, got, c.want)
			}
		}
		route, _ := d.route(Options{Address: "leaf2"})
		want := []string{filepath.Join(d.Home, "my keys", "fallback"), filepath.Join(d.Home, "a"), filepath.Join(d.Home, "b")}
		if got := slices.Concat(route[0].keyFiles, route[0].knownHosts); !slices.Equal(got, want) {
			t.Errorf("the files are %q, want %q", got, want)
		}
		if route, _ = d.route(Options{Address: "spine1"}); !strings.Contains(route[0].leftOut, "config:9 was left out, as rocelab never evaluates Match exec") {
			t.Errorf("the note is %q", route[0].leftOut)
		}
	}
}
