/*
 * Removal: one Bar, the hub controller, and an agent on each of N clusters.
 *
 * A person makes and deletes the Bar, and selects and deselects clusters. Every cache may lag for any
 * time, which also stands for a partition. The hub controller keeps nothing between two writes, so it may
 * crash between any. Agents crash, and the hub is restored empty or from a backup.
 *
 * Checked: a workload goes only on an order that is newer than the spec it runs. Once all is quiet it
 * runs wherever it is wanted, and unless the hub was restored, nothing is left anywhere else.
 */

#ifndef N
#define N 2
#endif
#ifndef EDITS
#define EDITS 3
#endif
#ifndef FAULTS
#define FAULTS 1
#endif

/* A zero is an object that does not exist. */
#define None     0
#define Live     1
#define Deleting 2
#define Present  1
#define Deleted  2

/* A BarWork, or its copy in an AppliedBar. issued counts the specs of one cluster. */
typedef Work { unsigned state : 2; unsigned issued : 4; bool removed }
typedef Bar { unsigned state : 2; bool finalizer; bool selects[N] }

#define sameSpec(a, b) (a.state == b.state && a.issued == b.issued)
#define same(a, b)     (sameSpec(a, b) && a.removed == b.removed)
#define wants(b, c)    (b.state == Live && b.selects[c])

inline copy(to, from) { to.state = from.state; to.issued = from.issued; to.removed = from.removed }
inline clear(w)       { w.state = None; w.issued = 0; w.removed = false }

Bar  bar, barSeen;
Work work[N], workSeen[N], backup;
Work applied[N];
bool runs[N];
byte clock[N];

byte edits, faults;
bool barLags, backedUp, restored;
hidden byte i;

proctype person() {
end:
	do
	/* They may stop at any time, so that every state on the way is also judged as a last one. */
	:: d_step { edits < EDITS || faults < FAULTS; edits = EDITS; faults = FAULTS }
	:: d_step { edits < EDITS && bar.state == None; edits++; barLags = true
		bar.state = Live; for (i : 0 .. N - 1) { bar.selects[i] = true }; skip }
	:: d_step { edits < EDITS && bar.state == Live; edits++; barLags = true
		bar.state = (bar.finalizer -> Deleting : None) }
	:: d_step { edits < EDITS && bar.state == Live; edits++; barLags = true
		bar.selects[0] = !bar.selects[0] }
	/* A backup of the first cluster's pending order. */
	:: d_step { faults < FAULTS && !backedUp && work[0].state == Deleted && !work[0].removed
		backedUp = true; copy(backup, work[0]) }
	:: d_step { faults < FAULTS; faults++; restored = true; barLags = true
		bar.state = None; bar.finalizer = false
		for (i : 0 .. N - 1) { clear(work[i]) }
		copy(work[0], backup) }
	od
}

#ifdef BUG_FINALIZER_TRUSTS_CACHE
#define listed workSeen
#else
#define listed work
#endif
#if N == 1
#define allOrdered (listed[0].state != Present)
#else
#define allOrdered (listed[0].state != Present && listed[1].state != Present)
#endif

/* The hub controller's work on the Bar itself. A write meets a conflict while its cache lags. */
proctype hub() {
end:
	do
	:: d_step { barLags; barLags = false
		barSeen.state = bar.state; barSeen.finalizer = bar.finalizer
		for (i : 0 .. N - 1) { barSeen.selects[i] = bar.selects[i] }; skip }
	:: d_step { !barLags && bar.state == Live && !bar.finalizer; bar.finalizer = true; barLags = true }
	/* It does not wait for the answers, as if no cluster were connected. */
	:: d_step { !barLags && bar.state == Deleting && allOrdered
		bar.state = None; bar.finalizer = false; barLags = true }
	od
}

inline issue(c, next) { clock[c]++; work[c].state = next; work[c].issued = clock[c]; work[c].removed = false }

/* Its work on one cluster's BarWork, which it writes only if that is as it was read. */
proctype hubFor(byte c) {
end:
	do
	:: d_step { !same(workSeen[c], work[c]); copy(workSeen[c], work[c]) }
	:: d_step { same(workSeen[c], work[c]) && barSeen.finalizer && wants(barSeen, c) && work[c].state != Present
		issue(c, Present) }
	:: d_step { same(workSeen[c], work[c]) && barSeen.finalizer && !wants(barSeen, c) && work[c].state == Present
		issue(c, Deleted) }
	:: d_step { same(workSeen[c], work[c]) && work[c].removed; clear(work[c]) }
	od
}

#ifdef BUG_OLD_ORDER_OBEYED
#define stale(order) false
#else
#define stale(order) (applied[c].state == Present && order.issued < applied[c].issued)
#endif

proctype agent(byte c) {
	Work watched; /* The link's cache of the BarWork. */
	Work order;   /* An order that the link has read from the API server. */
	byte recorded;
	Work pass;    /* The AppliedBar as the workload controller last read it. */
	bool cleared;
	byte ran;     /* For the checks: the spec that the workload was last brought to. */
end:
	do
	/* The link. */
	:: d_step { order.state == None && !same(watched, work[c]); copy(watched, work[c]) }
	:: d_step { watched.state == Present && !sameSpec(applied[c], watched); copy(applied[c], watched) }
#ifdef BUG_MISSING_WORK_IS_AN_ORDER
	:: d_step { watched.state == None && applied[c].state == Present; applied[c].state = Deleted }
#endif
	:: d_step { order.state == None && watched.state == Deleted && !watched.removed && !stale(watched) &&
		!(sameSpec(applied[c], watched) && recorded == watched.issued)
		copy(watched, work[c])
		if
		:: watched.state == Deleted && !watched.removed -> copy(order, watched)
		:: else
		fi }
	:: d_step { order.state == Deleted
		if
		:: applied[c].state == None && recorded == order.issued ->
			work[c].removed = work[c].removed || sameSpec(work[c], order)
		:: stale(order)
		:: else -> copy(applied[c], order); recorded = order.issued
		fi
		clear(order) }

	/* The workload controller. */
	:: d_step { pass.state == None && (applied[c].state == Deleted || applied[c].state == Present && ran != applied[c].issued)
		copy(pass, applied[c]) }
	:: d_step { pass.state == Present; runs[c] = true; ran = pass.issued; clear(pass) }
	:: d_step { pass.state == Deleted && !cleared
		assert(!runs[c] || pass.issued > ran)
		runs[c] = false; ran = 0; cleared = true }
	:: d_step { pass.state == Deleted && cleared
		if
		:: sameSpec(applied[c], pass) -> clear(applied[c])
		:: else
		fi
		clear(pass); cleared = false }

	/* A crash. */
	:: d_step { faults < FAULTS; faults++
		copy(watched, work[c]); clear(order); recorded = 0; clear(pass); cleared = false }
	od
}

init {
	atomic {
		run person(); run hub()
		run hubFor(0); run agent(0)
#if N > 1
		run hubFor(1); run agent(1)
#endif
	}
	timeout
	d_step {
		assert(bar.state != Deleting)
		for (i : 0 .. N - 1) {
			assert(!wants(bar, i) || runs[i])
			assert(wants(bar, i) || restored || !runs[i] && applied[i].state == None && work[i].state == None)
		}
		skip
	}
}
