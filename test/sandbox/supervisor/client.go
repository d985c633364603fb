package supervisor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

const commandTimeout = time.Minute

func running(dir string) (bool, error) {
	file, err := lock(dir, 0)
	switch {
	case errors.Is(err, errLocked):
		return true, nil
	case errors.Is(err, fs.ErrNotExist):
		return false, nil
	case err != nil:
		return false, err
	}
	return false, file.Close()
}

// Send has the supervisor of dir do partition, heal, restart, stop or start to a cluster.
func Send(ctx context.Context, dir, verb, cluster string) error {
	return send(ctx, dir, verb, url.Values{"cluster": {cluster}})
}

// Switch has the supervisor of dir restart Barkeep on a cluster as another program.
func Switch(ctx context.Context, dir, cluster, program string) error {
	// The supervisor may have another working directory.
	program, err := filepath.Abs(program)
	if err != nil {
		return err
	}
	return send(ctx, dir, "switch", url.Values{"cluster": {cluster}, "program": {program}})
}

func send(ctx context.Context, dir, verb string, query url.Values) error {
	if up, err := running(dir); err != nil {
		return err
	} else if !up {
		return fmt.Errorf("no sandbox is up in %s: name its folder with --dir, or start one with `sandbox up --dir %[1]s`", dir)
	}
	data, err := os.ReadFile(filepath.Join(dir, controlFile))
	if err != nil {
		return err
	}
	var to endpoint
	if err := json.Unmarshal(data, &to); err != nil {
		return fmt.Errorf("reading %s: %w", controlFile, err)
	}
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+to.Address+"/"+verb+"?"+query.Encode(), nil)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+to.Token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		message, _ := io.ReadAll(response.Body)
		return errors.New(strings.TrimSpace(string(message)))
	}
	return nil
}

// Down stops the sandbox in dir, if one is up, and waits until its processes have ended.
func Down(ctx context.Context, dir string) error {
	if up, err := running(dir); !up {
		return err
	}
	sendErr := Send(ctx, dir, "down", "") // The supervisor may end before it answers.
	err := wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, commandTimeout, true, func(context.Context) (bool, error) {
		up, err := running(dir)
		return !up, err
	})
	if err != nil {
		return fmt.Errorf("stopping the sandbox in %s: %w", dir, errors.Join(sendErr, err))
	}
	return nil
}
