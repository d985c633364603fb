// A Bar's history, which is read again whenever its rollout names other revisions or has a new record, or the hub returns.

import {fill, h} from './dom.js';
import {events, explain, feeder} from './stream.js';
import {card, date, empty, few, prose, words} from './widgets.js';

export function revisionCard({bar: {namespace, name, rollout}, stale}) {
  const {revision, specRevision, lastGoodRevision, blockedRevision, state, lastRecord: {time, action, detail} = {}} = rollout;
  const version = encodeURIComponent([revision, specRevision, lastGoodRevision, blockedRevision, state, time, action, detail, stale?.reason].join());
  return card('Revisions', null, h('div.history', {id: 'revisions', 'data-source': `api/bars/${namespace}/${name}/revisions?at=${version}`}, empty('Reading…')));
}

export const feedRevisions = feeder('revisions', async (element, signal) => {
  try {
    for await (const revisions of events(element.dataset.source, {signal})) {
      fill(element, revisions.length ? h('ul.list', revisions.toReversed().map(entry)) : empty('No revision is stored yet.'));
    }
  } catch (error) {
    fill(element, empty(prose(explain(error))));
  }
});

function entry({name, version, cause, outcome, records = [], created, images = [], newImages = [], changed, current, inSpec, probation, blockedBecause}) {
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
    h('span.muted.aside', date(created)));
}
