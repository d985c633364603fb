package fleet

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	clientscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/barkeep-dev/barkeep/internal/scheme"
)

// streamingClient decodes a list of custom resources as it arrives, in one pass and without managedFields.
// client-go waits for all of it and then makes four passes, which is most of the time that a large fleet takes to read.
type streamingClient struct {
	client.WithWatch
	server rest.Interface
}

var withoutManagedFields = json.WithUnmarshalers(json.UnmarshalFromFunc(
	func(decoder *jsontext.Decoder, _ *[]metav1.ManagedFieldsEntry) error { return decoder.SkipValue() }))

func newStreamingClient(config *rest.Config) (*streamingClient, error) {
	config = rest.CopyConfig(config)
	config.UserAgent = cmp.Or(config.UserAgent, rest.DefaultKubernetesUserAgent())
	connections, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	kube, err := client.NewWithWatch(config, client.Options{Scheme: scheme.New(), HTTPClient: connections})
	if err != nil {
		return nil, err
	}
	config.NegotiatedSerializer = clientscheme.Codecs.WithoutConversion() // For the server's errors.
	server, err := rest.UnversionedRESTClientForConfigAndClient(config, connections)
	if err != nil {
		return nil, err
	}
	return &streamingClient{WithWatch: kube, server: server}, nil
}

// List implements client.Reader.
func (c *streamingClient) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	kind, err := c.GroupVersionKindFor(list)
	if err != nil || clientscheme.Scheme.Recognizes(kind) { // Those come as protobuf.
		return c.WithWatch.List(ctx, list, options...)
	}
	kind.Kind = strings.TrimSuffix(kind.Kind, "List")
	mapping, err := c.RESTMapper().RESTMapping(kind.GroupKind(), kind.Version)
	if err != nil {
		return err
	}
	o := (&client.ListOptions{}).ApplyOptions(options)
	request := c.server.Get().AbsPath("apis", kind.Group, kind.Version).Resource(mapping.Resource.Resource).
		NamespaceIfScoped(o.Namespace, o.Namespace != "" && mapping.Scope.Name() == meta.RESTScopeNameNamespace).
		SpecificallyVersionedParams(o.AsListOptions(), metav1.ParameterCodec, metav1.SchemeGroupVersion)
	var body io.ReadCloser
	err = retry.OnError(retry.DefaultBackoff, connectionLost, func() (err error) {
		body, err = request.Stream(ctx)
		return err
	})
	if err != nil {
		return err
	}
	defer body.Close()
	if err := json.UnmarshalRead(body, list, withoutManagedFields); err != nil {
		return fmt.Errorf("decoding %s: %w", mapping.Resource.Resource, err)
	}
	return nil
}

// connectionLost matches the errors after which client-go repeats a read, unless that is streamed.
func connectionLost(err error) bool {
	return utilnet.IsConnectionReset(err) || utilnet.IsProbableEOF(err) || utilnet.IsHTTP2ConnectionLost(err)
}
