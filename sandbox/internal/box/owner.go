package box

// The labels by which a sweep knows a box, and whose it is.
const (
	ManagedLabel = "crosscheck.managed"
	GroupLabel   = "crosscheck.group"
	OwnerLabel   = "crosscheck.owner"
)

// A Lease tells this process's boxes from those of other processes.
type Lease interface {
	// Group names the processes whose leases Alive can see.
	Group() string
	ID() string
	Alive(id string) bool
}

// Labels mark a box as this process's. The lease may be nil.
func Labels(lease Lease) map[string]string {
	labels := map[string]string{ManagedLabel: "1"}
	if lease != nil {
		labels[GroupLabel], labels[OwnerLabel] = lease.Group(), lease.ID()
	}
	return labels
}

// IsOrphan reports whether a box's owner has died, if the lease can tell.
func IsOrphan(lease Lease, labels map[string]string) (orphan, known bool) {
	if lease == nil || labels[GroupLabel] != lease.Group() {
		return false, false
	}
	return !lease.Alive(labels[OwnerLabel]), true
}
