package liveness

import (
	"bytes"
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// renewTimeField is how a managedFields entry names a Lease's renewTime.
var renewTimeField = []byte(`"f:renewTime"`)

// onlyRenewTime stands for the fields of every trimmed entry.
var onlyRenewTime = metav1.NewFieldsV1(`{"f:spec":{"f:renewTime":{}}}`)

// TrimLease drops from a Lease's managedFields all but the time of its last renewal.
func TrimLease(lease *coordinationv1.Lease) {
	at := renewalStamp(lease)
	lease.ManagedFields = nil
	if at != nil {
		lease.ManagedFields = []metav1.ManagedFieldsEntry{{Time: at, FieldsV1: onlyRenewTime}}
	}
}

// renewalStamp returns when the API server took a Lease's last renewal, or nil if it does not say.
func renewalStamp(lease *coordinationv1.Lease) *metav1.Time {
	i := slices.IndexFunc(lease.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		return entry.FieldsV1 != nil && bytes.Contains(entry.FieldsV1.GetRawBytes(), renewTimeField)
	})
	if i < 0 {
		return nil
	}
	return lease.ManagedFields[i].Time
}

// stamped returns Pulse.Stamped for a Lease that is first seen now.
func stamped(lease *coordinationv1.Lease, now time.Time) time.Time {
	at := renewalStamp(lease)
	switch {
	case lease.Spec.RenewTime == nil, at != nil && at.After(now):
		return now
	case at == nil:
		return time.Time{}
	}
	return at.Time
}
