package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"time"
)

func readPage(ctx context.Context, client *http.Client, url string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s: %s", url, response.Status)
	}
	return io.ReadAll(response.Body)
}

// readGauge returns the number that follows a label at the start of a line of a page, such as a metric's.
func readGauge(ctx context.Context, url, label string) (float64, error) {
	page, err := readPage(ctx, http.DefaultClient, url)
	match := regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(label) + ` (\S+)$`).FindSubmatch(page)
	if match == nil {
		return 0, errors.Join(fmt.Errorf("%s has no line %q", url, label), err)
	}
	return strconv.ParseFloat(string(match[1]), 64)
}

// sumOf adds up those metrics of a page whose lines start with a prefix.
func sumOf(page []byte, prefix string) (sum float64) {
	for _, match := range regexp.MustCompile(`(?m)^`+regexp.QuoteMeta(prefix)+`.* (\S+)$`).FindAllSubmatch(page, -1) {
		value, _ := strconv.ParseFloat(string(match[1]), 64) // Prometheus's library writes only numbers there.
		sum += value
	}
	return sum
}

// etcdUsage is what etcd says of itself, in bytes.
type etcdUsage struct {
	// written counts the keys and values of every write so far. file is the size that the quota limits.
	written, file float64
}

func (f *appFleet) etcdUsage(ctx context.Context) (etcdUsage, error) {
	written, err1 := readGauge(ctx, f.fleet.EtcdMetricsURL(), "etcd_debugging_mvcc_total_put_size_in_bytes")
	file, err2 := readGauge(ctx, f.fleet.EtcdMetricsURL(), "etcd_mvcc_db_total_size_in_bytes")
	return etcdUsage{written: written, file: file}, errors.Join(err1, err2)
}

// hubMemory is the leading hub controller's.
type hubMemory struct {
	usage
	// live is what is left of its heap after a garbage collection.
	live float64
}

func (f *appFleet) hubMemory(ctx context.Context) (hubMemory, error) {
	leader, err := f.leader(ctx, f.fleet)
	if err != nil {
		return hubMemory{}, err
	}
	memory := hubMemory{}
	if memory.usage, err = usageOf(leader.PID); err != nil {
		return memory, err
	}
	profile := "http://" + leader.PprofAddress + "/debug/pprof/heap?gc=1&debug=1"
	// Pools of buffers survive one collection.
	for range 2 {
		memory.live, err = readGauge(ctx, profile, "# HeapAlloc =")
	}
	return memory, err
}
