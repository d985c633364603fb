// A Bar's history, which is read again whenever its rollout names other revisions or has a new record, or the hub returns.

import {actionButton} from './actions.js';
import {fill, h} from './dom.js';
import {keepingFocus} from './place.js';
import {events, explain, feeder} from './stream.js';
import {capital, card, date, empty, few, prose, words} from './widgets.js';

// On the hosted dashboard it is also read this often, since the right to read it can be taken away.
const recheck = 30_000;

export function revisionCard({bar: {namespace, name, deleting, rollout}, stale, user, mayAct, time: now}) {
  const {revision, specRevision, lastGoodRevision, blockedRevision, state, lastRecord: {time, action, detail} = {}} = rollout;
  // An undo skips the stages, so a Bar that has any goes back only to a revision that has passed them.
  const undo = mayAct && !deleting && (rollout.stages ? 'rolledOut' : 'any');
  const round = user && Math.floor(new Date(now) / recheck);
  const version = [revision, specRevision, lastGoodRevision, blockedRevision, state, time, action, detail, stale?.reason, undo, round].join();
  return card('Revisions', null, h('div.history', {
    id: 'revisions', tabindex: 0, role: 'group', 'aria-label': 'Revisions',
    'data-source': `api/bars/${namespace}/${name}/revisions`, 'data-version': version, 'data-undo': undo,
  }, empty('Reading…')));
}

export const feedRevisions = feeder('revisions', async (element, signal) => {
  try {
    for await (const revisions of events(element.dataset.source, {signal})) {
      const entries = revisions.toReversed().map(revision => entry(revision, element.dataset.undo));
      keepingFocus(() => fill(element, entries.length ? h('ul.list', entries) : empty('No revision is stored yet.')));
    }
  } catch (error) {
    if (!signal.aborted) keepingFocus(() => fill(element, empty(prose(capital(explain(error))))));
  }
});

function entry(revision, undo) {
  const {name, version, cause, outcome, records = [], created, images = [], newImages = [], changed} = revision;
  const {current, inSpec, probation, rolledOut, blockedBecause} = revision;
  const reachable = !current && !inSpec && (undo === 'any' || (undo === 'rolledOut' && rolledOut));
  const tags = [
    version && `version ${version}`, current && 'current', inSpec && !current && 'in the spec', words(outcome).toLowerCase(),
    probation && 'on probation', blockedBecause && 'blocked',
  ].filter(Boolean);
  return h('li',
    h('div.grow',
      h('p.chips', h('strong', h('code', name)), tags.map(tag => h('span.tag', tag))),
      cause && h('p', cause),
      h('p.muted', [few([...new Set([...newImages, ...images])], 3).join(', '), changed && `changed ${few(changed, 6).join(', ')}`].filter(Boolean).join(' · ')),
      blockedBecause && h('p', prose(blockedBecause)),
      records.map(record => h('p.muted', date(record.time), ` · ${record.description}`))),
    h('div.end', h('span.muted.aside', date(created)), reachable && actionButton('undo', {revision: name, label: 'Undo to this'})));
}
