// A Bar's stages.

import {h} from './dom.js';
import {card, count, meter, number, prose, seesRows, tallies, words} from './widgets.js';

// Whether the spec's revision is blocked, and the clusters are brought to another.
export const offSpec = ({revision, specRevision, blockedRevision}) => blockedRevision === specRevision && revision !== specRevision;

export function stageCard(view) {
  const {rollout} = view.bar;
  const {stages, state, revision, blockedRevision, blockedBecause} = rollout;
  // The stages then count the clusters that have gone back, which is no progress of the spec's revision.
  const back = offSpec(rollout) && !rollout.resend;
  return stages && card('Stages', null,
    back && h('p.note', h('strong', 'Revision ', h('code', blockedRevision), state === 'RolledBack' ? ' was rolled back' : ' is blocked'),
      blockedBecause && [' because ', prose(blockedBecause)], '.',
      seesRows(view) && [' The stages count the clusters that are back on ', h('code', revision), '.']),
    h(back ? 'ol.stages.back' : 'ol.stages', stages.map(each => stage(each, rollout, {back, counted: seesRows(view) || each.total > 0}))));
}

// The hub forgets the approvals of a rollout that has ended. What is left to show then is the gate itself.
function gate({name, state, approved}, rollout) {
  if (approved) return 'approved';
  return rollout.approval && rollout.stage === name && state !== 'Passed' ? 'needs approval' : 'manual approval';
}

const standing = ({state}, rollout) => words(state === 'Current' ? rollout.state : state);

// Between rollouts a stage's counts come from the rows, which not everyone may read.
function stage(each, rollout, {back, counted}) {
  const {name, state, total, ready, updating, awaitingWindow = 0, awaitingDependency = 0, failed, skipped, soak, manual} = each;
  const rest = tallies({updating, 'awaiting a window': awaitingWindow, 'awaiting a dependency': awaitingDependency, failed, skipped});
  const checked = (rollout.checks ?? []).filter(check => check.stage === name).length;
  return h('li', {'aria-current': state === 'Current' && 'step'},
    h('p.chips', h('strong.grow', name), state && h('span.tag.state', standing(each, rollout))),
    counted && [
      meter({Compliant: ready, Pending: updating + awaitingWindow + awaitingDependency, NonCompliant: failed, Unknown: skipped}, total),
      h('p.muted', `${number(ready)} of ${number(total)} ${back ? 'back and ready' : 'ready'}`, rest),
    ],
    (soak || checked > 0 || manual) && h('p.chips',
      manual && h('span.tag', gate(each, rollout)), soak && h('span.tag', `soak ${soak.replace(/(?<=[hm])(0[ms])+$/, '')}`),
      checked > 0 && h('span.tag', count(checked, 'check'))));
}
