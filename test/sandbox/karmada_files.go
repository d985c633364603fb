package sandbox

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/barkeep-dev/barkeep/manifests"
)

// What Options.KarmadaBin holds besides the programs.
const (
	karmadaCRDDir      = "crds"
	karmadaWebhookFile = "webhook-configuration.yaml"
)

var karmadaPrograms = []string{"agent", "aggregated-apiserver", "controller-manager", "scheduler", "webhook"}

// CheckKarmada returns an error that names whatever a directory lacks to serve as Options.KarmadaBin.
func CheckKarmada(dir string) error {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	var missing []string
	for _, name := range karmadaPrograms {
		if _, err := exec.LookPath(filepath.Join(dir, name)); err != nil {
			missing = append(missing, name)
		}
	}
	var errs []error
	if len(missing) > 0 {
		errs = append(errs, fmt.Errorf("%s lacks the programs %s: build each from Karmada's cmd/ directory of that name",
			dir, strings.Join(missing, ", ")))
	}
	if len(karmadaCRDFiles(dir)) == 0 {
		errs = append(errs, fmt.Errorf("%s lacks the CRDs: copy Karmada's charts/karmada/_crds/bases to %s",
			dir, filepath.Join(dir, karmadaCRDDir)))
	}
	if _, err := os.Stat(filepath.Join(dir, karmadaWebhookFile)); err != nil {
		errs = append(errs, fmt.Errorf("%s lacks %s: copy it from Karmada's artifacts/deploy", dir, karmadaWebhookFile))
	}
	return errors.Join(errs...)
}

// karmadaCRDFiles returns the paths, within dir, of the YAML files in the CRDs' directory and one level below it.
func karmadaCRDFiles(dir string) []string {
	// Glob fails only for a malformed pattern.
	flat, _ := fs.Glob(os.DirFS(dir), karmadaCRDDir+"/*.yaml")
	grouped, _ := fs.Glob(os.DirFS(dir), karmadaCRDDir+"/*/*.yaml")
	return append(flat, grouped...)
}

var urlHost = regexp.MustCompile(`https://[^/\s]+`)

// karmadaWebhooks returns Karmada's webhook configurations, with every URL pointed at one address.
func (f *Fleet) karmadaWebhooks(address string) ([]*unstructured.Unstructured, error) {
	data, err := os.ReadFile(filepath.Join(f.opts.KarmadaBin, karmadaWebhookFile))
	if err != nil {
		return nil, err
	}
	data = urlHost.ReplaceAllLiteral(data, []byte("https://"+address))
	data = bytes.ReplaceAll(data, []byte("{{caBundle}}"), base64.StdEncoding.AppendEncode(nil, f.Hub.ca.Cert))
	path := f.Hub.path(karmadaWebhookFile)
	if err := writeFile(path, data); err != nil {
		return nil, err
	}
	return manifests.Read(os.DirFS(filepath.Dir(path)), karmadaWebhookFile)
}
