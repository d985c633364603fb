/*
 * A shared object: N Bars of one namespace on one cluster, which may all ask for the same object.
 *
 * The object's label names the one Bar that writes it. Each Bar has a worker of its own, whose reads and
 * writes interleave with the others' and with new specs. The agent may crash between any two.
 *
 * Checked: the object is not deleted while a Bar that asked for it before that removal began still does.
 * Once all is quiet it exists only if a Bar asks for it, and is then labelled for one that does.
 */

#ifndef N
#define N 3
#endif
#ifndef EDITS
#define EDITS 6
#endif
#ifndef FAULTS
#define FAULTS 1
#endif

/* The label of an object that does not exist. */
#define Absent N

/* Where a worker is in its pass. */
mtype = { Idle, Enforcing, Locking, Finding, Removing, Dropping }

/* The AppliedBars: each one's spec, and whether its inventory lists the object. */
bool asks[N], lists[N];
byte label = Absent;
bool locked;

/* What the workers have in memory. */
mtype at[N] = Idle;
bool  specChanged[N], objectChanged[N];
byte  found[N], heir[N];

/* For the checks: the Bars that have asked without a break since a removal began, a bit each. */
byte steady;
byte edits, faults;
hidden byte i;

inline write(next) { label = next; for (i : 0 .. N - 1) { objectChanged[i] = at[i] != Idle } }
inline rest(b) { at[b] = Idle; specChanged[b] = false; objectChanged[b] = false; found[b] = 0; heir[b] = 0 }

#define holds(b)     (lists[b] || asks[b])
#define needsWork(b) (!lists[b] || label == Absent || !holds(label))

proctype bar(byte b) {
end:
	do
	/* The link stores a new spec. It first lists what only the old one names. */
	:: d_step { edits < EDITS; edits++
#ifndef BUG_NO_HANDOVER
		lists[b] = lists[b] || asks[b]
#endif
		asks[b] = !asks[b]; specChanged[b] = at[b] != Idle; steady = steady & ~(1 << b) }

	/* A Bar that asks creates the object, shares it, or takes it from a Bar that no longer holds it. */
	:: d_step { at[b] == Idle && asks[b] && needsWork(b)
		at[b] = Enforcing; found[b] = (label != Absent && !holds(label) -> b : label) }
	:: d_step { at[b] == Enforcing && !objectChanged[b] && (found[b] != label || label == Absent)
		write(b); found[b] = b }
	:: d_step { at[b] == Enforcing && (found[b] == label && label != Absent || objectChanged[b])
		lists[b] = lists[b] || !specChanged[b]; rest(b) }

	/* A Bar that no longer asks hands it to one that does, or else deletes it. */
	:: d_step { at[b] == Idle && !asks[b] && lists[b]; at[b] = Locking }
#ifdef BUG_NO_LOCK
	:: d_step { at[b] == Locking
#else
	:: d_step { at[b] == Locking && !locked
#endif
		locked = true; at[b] = Finding; heir[b] = Absent; steady = 0
		for (i : 0 .. N - 1) {
			if
			:: i != b && asks[i] -> steady = steady | 1 << i; heir[b] = (heir[b] == Absent -> i : heir[b])
			:: else
			fi
		}
#ifdef BUG_NO_HEIR
		heir[b] = Absent
#endif
		skip }
	:: d_step { at[b] == Finding; at[b] = Removing; found[b] = label; objectChanged[b] = false }
	:: d_step { at[b] == Removing
		if
		:: found[b] != b -> at[b] = Dropping
		:: found[b] == b && objectChanged[b] -> rest(b)
		:: else -> assert(heir[b] != Absent || steady == 0); write(heir[b]); at[b] = Dropping
		fi
		locked = false; steady = 0 }
	/* The inventory is stored only if the AppliedBar is as it was read. */
	:: d_step { at[b] == Dropping; lists[b] = lists[b] && specChanged[b]; rest(b) }
	od
}

proctype world() {
end:
	do
	/* Edits may stop at any time, so that every state on the way is also judged as a last one. */
	:: d_step { edits < EDITS || faults < FAULTS; edits = EDITS; faults = FAULTS }
	:: d_step { faults < FAULTS; faults++; for (i : 0 .. N - 1) { rest(i) }; locked = false; steady = 0 }
	od
}

init {
	byte b;
	atomic { run world(); for (b : 0 .. N - 1) { run bar(b) } }
	timeout
	d_step {
		assert(label == Absent || asks[label])
		for (i : 0 .. N - 1) { assert(lists[i] == asks[i] && (!asks[i] || label != Absent)) }
		skip
	}
}
