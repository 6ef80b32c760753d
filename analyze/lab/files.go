package lab

import (
	"crypto/sha256"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	gossh "golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/rocelab/rocelab/analyze/inventory"
	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/fabric/source"
)

// The files in the folder beside the inventory.
const (
	configFile, knownHostsFile           = "ssh_config", "known_hosts"
	keyFile, passwordFile, communityFile = "id_ed25519", "password", "community"
)

// inFolder is in the order of writing. The first says whose the folder is.
var inFolder = []string{configFile, knownHostsFile, keyFile, passwordFile, communityFile}

// files are the inventory and the folder of credentials that it refers to.
type files struct {
	inventory, folder string
	written           string // the inventory's text
}

func filesOf(inventory string) files { return files{inventory: inventory, folder: inventory + ".keys"} }

func (f *files) path(name string) string { return filepath.Join(f.folder, name) }

// signed puts a line above a text by which a later lab knows it for a lab's, and unchanged.
func signed(text string) string {
	sum := sha256.Sum256([]byte(text))
	return fmt.Sprintf("# A SIMULATED lab. rocelab lab replaces and removes this file unless it is changed (%x).\n%s", sum[:4], text)
}

// isOursOrAbsent reads only a plain file, and only as much as a lab writes.
func isOursOrAbsent(path string) bool {
	const largest = 16 << 20
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > largest {
		return errors.Is(err, fs.ErrNotExist)
	}
	content, err := os.ReadFile(path)
	_, text, _ := strings.Cut(string(content), "\n")
	return err == nil && (signed(text) == string(content) || len(content) == 0) // mktemp makes an empty one
}

// checkOurs refuses to replace anything that a lab did not write.
func (f *files) checkOurs() error {
	refuse := func(path string) error {
		return source.Problemf(source.Position{File: path}, "no lab wrote this as it is, so it is not replaced: give --inventory another name")
	}
	if info, err := os.Stat(f.inventory); (err != nil || !info.IsDir()) && !isOursOrAbsent(f.inventory) { // a folder is reported elsewhere
		return refuse(f.inventory)
	}
	info, err := os.Lstat(f.folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return source.Problemf(source.Position{File: f.folder}, "cannot hold the lab's credentials (%v): give --inventory another name", errors.Unwrap(err))
	}
	entries, err := os.ReadDir(f.folder)
	isNamed := func(name string) func(os.DirEntry) bool { return func(e os.DirEntry) bool { return e.Name() == name } }
	if err != nil || !info.IsDir() || !isOursOrAbsent(f.path(configFile)) || len(entries) > 0 && !slices.ContainsFunc(entries, isNamed(configFile)) ||
		slices.ContainsFunc(entries, func(e os.DirEntry) bool { return !slices.Contains(inFolder, e.Name()) }) {
		return refuse(f.folder)
	}
	return nil
}

// remove is for files that checkOurs has passed. Any that it cannot remove are met again on writing.
func (f *files) remove() {
	_ = os.Remove(f.inventory)
	for _, name := range slices.Backward(inFolder) {
		_ = os.Remove(f.path(name))
	}
	_ = os.Remove(f.folder)
}

// removeIfUnchanged leaves those of a later lab, and those that someone has edited.
func (f *files) removeIfUnchanged() {
	if now, err := os.ReadFile(f.inventory); f.written != "" && (err != nil || string(now) == f.written) && f.checkOurs() == nil {
		f.remove()
	}
}

// write makes the inventory last, so that its presence means that the lab is up.
func (f *files) write(l *Lab) error {
	const private, privateFolder = 0o600, 0o700
	folder, err := filepath.Abs(f.folder)
	if err != nil {
		return err
	}
	key, err := gossh.MarshalPrivateKey(l.account.key, "rocelab lab")
	if err != nil {
		return err
	}
	contents := map[string]string{
		configFile: signed(l.sshConfig(folder)), knownHostsFile: l.knownHosts(), keyFile: string(pem.EncodeToMemory(key)),
		passwordFile: l.account.password + "\n", communityFile: l.account.community + "\n",
	}
	if err := os.Mkdir(f.folder, privateFolder); err != nil {
		return fmt.Errorf("cannot write the lab's credentials: %w", err)
	}
	f.written = signed(l.targets(filepath.Base(f.folder)).YAML())
	for _, name := range inFolder {
		if err := os.WriteFile(f.path(name), []byte(contents[name]), private); err != nil {
			return fmt.Errorf("cannot write the lab's credentials: %w", err)
		}
	}
	return output.WriteTextFile(f.inventory, f.written)
}

// targets names the lab's own ssh_config, so that nothing in the user's applies.
func (l *Lab) targets(folder string) *inventory.Inventory {
	in := func(name string) string { return "./" + folder + "/" + name }
	all := &inventory.Inventory{}
	for _, d := range l.devices {
		target := inventory.Target{Name: d.Name, Kind: d.Kind, Address: d.address}
		if d.server != nil {
			target.SSH = &inventory.SSH{
				Port: d.sshPort, Username: l.account.user, Password: inventory.Secret{File: in(passwordFile)},
				KnownHosts: in(knownHostsFile), Config: in(configFile),
			}
		}
		if l.jump != nil {
			target.SSH.Jump = jumpName
		}
		if d.snmpPort != 0 {
			target.SNMP = &inventory.SNMP{Port: d.snmpPort, Version: "2c", Community: inventory.Secret{File: in(communityFile)}}
		}
		all.Targets = append(all.Targets, target)
	}
	return all
}

// overSSH yields the devices that can be logged in to.
func (l *Lab) overSSH(yield func(*device) bool) {
	for _, d := range append(slices.Clip(l.devices), l.jump) {
		if d != nil && d.server != nil && !yield(d) {
			return
		}
	}
}

func (l *Lab) knownHosts() string {
	var out strings.Builder
	for d := range l.overSSH {
		address := net.JoinHostPort(strings.ToLower(d.address), strconv.Itoa(d.sshPort))
		out.WriteString(knownhosts.Line([]string{address}, d.server.HostSigners[0].PublicKey()) + "\n")
	}
	return out.String()
}

// sshConfig lets a person log in by a device's name, with the lab's key.
func (l *Lab) sshConfig(folder string) string {
	in := func(name string) string {
		return `"` + strings.NewReplacer("%", "%%", `"`, `\"`).Replace(filepath.ToSlash(filepath.Join(folder, name))) + `"`
	}
	var out strings.Builder
	for d := range l.overSSH {
		fmt.Fprintf(&out, "Host %s\n  HostName %s\n  Port %d\n  IdentityFile %s\n", d.Name, d.address, d.sshPort, in(keyFile))
		if l.jump != nil && d != l.jump {
			fmt.Fprintf(&out, "  ProxyJump %s\n", jumpName)
		}
	}
	fmt.Fprintf(&out, "Host *\n  User %s\n  UserKnownHostsFile %s\n  StrictHostKeyChecking yes\n  IdentitiesOnly yes\n  IdentityAgent none\n",
		l.account.user, in(knownHostsFile))
	return out.String()
}
