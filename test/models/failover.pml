/*
 * Failover: one spread Bar with two replicas on each of three clusters.
 *
 * Links to the hub break and return. Orders, pods and reports each take any time, and so do the hub's
 * timers. The hub decides on all counts at once, and may crash before it has written them all. No pod
 * ends but by an order, so whatever is missing is the hub's doing.
 *
 * Checked: a count falls only while the clusters that are heard from keep the whole total available, a
 * silent cluster's order stands, and nothing moves for a silence that has too few witnesses. Once all is
 * quiet, the clusters that are heard from run the total, and with all links back each runs its share.
 */

#define N     3
#define SHARE 2
#define TOTAL (N * SHARE)
#ifndef CUTS
#define CUTS 2
#endif
#ifndef FAULTS
#define FAULTS 1
#endif

#define min(a, b) ((a) < (b) -> (a) : (b))
#define max(a, b) ((a) > (b) -> (a) : (b))
#define count3(a) (a[0] + a[1] + a[2])

/* The BarWorks: the order, whether the agent has it, and the last report with whether it is on that order. */
byte count[N] = SHARE, reported[N] = SHARE;
bool received[N] = true, current[N] = true;

/* The clusters. */
byte told[N] = SHARE, pods[N] = SHARE;
bool linked[N] = true;

/* The hub's verdicts, and the writes that it has decided on. */
bool heard[N] = true, lost[N];
byte wanted[N] = SHARE;
bool changed;

byte cuts, faults;
hidden byte i, j, takers, target, proven, kept;
hidden int spare;

#define idle (wanted[0] == count[0] && wanted[1] == count[1] && wanted[2] == count[2])

#ifdef BUG_OLD_REPORT_COUNTS
#define onItsOrder(c) true
#else
#define onItsOrder(c) current[c]
#endif
#ifdef BUG_SILENT_PODS_COUNT
#define provenOn(c) (onItsOrder(c) -> min(reported[c], count[c]) : 0)
#else
#define provenOn(c) (heard[c] && onItsOrder(c) -> min(reported[c], count[c]) : 0)
#endif

/* A lost cluster's replicas go to the others. One that is silent but not yet lost still stands for its order. */
inline aim(c) {
	takers = 0; target = TOTAL
	for (j : 0 .. N - 1) {
		takers = takers + (heard[j] && !lost[j])
		target = target - (!heard[j] && !lost[j] -> min(count[j], TOTAL / (N - count3(lost))) : 0)
	}
	target = (lost[c] || takers == 0 -> SHARE : (target + takers - 1) / takers)
}

proctype hub() {
end:
	do
	:: d_step { idle && changed; changed = false
		spare = -TOTAL
		for (i : 0 .. N - 1) { spare = spare + provenOn(i) }
		for (i : 0 .. N - 1) {
			aim(i); proven = provenOn(i)
			if
			:: heard[i] && target > count[i] -> wanted[i] = target
#ifdef BUG_FALLS_WITHOUT_PROOF
			:: heard[i] && target < count[i] -> wanted[i] = target
#else
			:: heard[i] && target < count[i] && spare >= 0 ->
				wanted[i] = (proven <= spare -> target : max(target, proven - spare))
				spare = spare - max(0, proven - wanted[i])
#endif
			:: else
			fi
		}
		/* The checks go by the pods that there really are, and by the lowest order that may still reach them. */
		kept = 0
		for (i : 0 .. N - 1) { kept = kept + (heard[i] -> min(min(pods[i], told[i]), min(count[i], wanted[i])) : 0) }
		for (i : 0 .. N - 1) { assert(wanted[i] >= count[i] || kept >= TOTAL); assert(heard[i] || wanted[i] == count[i]) }
		skip }
	/* The hub itself is cut off. This takes the place of all other faults, which keeps the search small. */
	:: d_step { cuts == 0 && faults == 0; cuts = CUTS; faults = FAULTS
		for (i : 0 .. N - 1) { linked[i] = false }
		skip }
	/* A crash. The record of losses may be lost with it. */
	:: d_step { faults < FAULTS; faults++; changed = true
		for (i : 0 .. N - 1) { wanted[i] = count[i]; lost[i] = false }
		skip }
	/* Faults may stop at any time, so that every state on the way is also judged as a last one. */
	:: d_step { cuts < CUTS || faults < FAULTS; cuts = CUTS; faults = FAULTS }
	od
}

#ifdef BUG_NO_WITNESSES
#define witnessed true
#else
#define witnessed (2 * count3(heard) >= N - (lost[0] && !heard[0]) - (lost[1] && !heard[1]) - (lost[2] && !heard[2]))
#endif

proctype cluster(byte c) {
	bool staysDown;
end:
	do
	:: d_step { cuts < CUTS && linked[c]; cuts++; linked[c] = false }
	:: d_step { !linked[c] && !staysDown; linked[c] = true }
	:: d_step { !linked[c] && !staysDown; staysDown = true }

	/* The hub's timers for this cluster, and its write. */
	:: d_step { idle && heard[c] != linked[c]; heard[c] = linked[c]; changed = true }
	:: d_step { idle && !heard[c] && !lost[c] && witnessed; assert(count3(heard) > 0); lost[c] = true; changed = true }
	:: d_step { idle && heard[c] && lost[c] && current[c] && reported[c] == count[c]; lost[c] = false; changed = true }
	:: d_step { wanted[c] != count[c]; count[c] = wanted[c]; received[c] = false; current[c] = false; changed = true }

	/* The agent, and the cluster's pods. */
	:: d_step { linked[c] && !received[c]; told[c] = count[c]; received[c] = true }
	:: d_step { pods[c] != told[c]; pods[c] = told[c]; assert(count3(pods) >= TOTAL) }
	:: d_step { linked[c] && received[c] && (!current[c] || reported[c] != min(pods[c], told[c]))
		reported[c] = min(pods[c], told[c]); current[c] = true; changed = true }
	od
}

init {
	atomic { run hub(); run cluster(0); run cluster(1); run cluster(2) }
	timeout
	d_step {
		kept = 0
		for (i : 0 .. N - 1) {
			kept = kept + (heard[i] || !lost[i] -> pods[i] : 0)
			assert(count3(linked) < N || pods[i] == SHARE)
		}
		assert(count3(linked) == 0 || kept >= TOTAL)
	}
}
