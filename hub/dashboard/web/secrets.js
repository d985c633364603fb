// The Secrets that travel with a Bar. The dashboard never has their values.

import {h} from './dom.js';
import {barLink} from './route.js';
import {card, count, mark, number, pager, prose} from './widgets.js';

const maxChips = 3;

export function secretCard({secrets}) {
  return secrets.total > 0 && h('div', {id: 'secrets'},
    card(['Secrets', h('span.badge', number(secrets.total))], pager(secrets, 'secretPage', 'Secrets'), h('ul.list.objects', secrets.items.map(entry))));
}

function stateOf({unsent, current, lagging}) {
  if (unsent) return 'NonCompliant';
  if (lagging > 0) return 'Pending';
  return current > 0 ? 'Compliant' : 'Unknown';
}

function entry(secret) {
  const {name, unsent, current, lagging, unknown, groups} = secret;
  const tags = [`${number(current)} current`, `${number(lagging)} lagging`, unknown && `${number(unknown)} unknown`, unsent && 'the hub cannot send it'];
  return h('li', {'data-key': name},
    mark(stateOf(secret)),
    h('div.grow',
      h('p.chips', h('strong', h('code', name)), tags.filter(Boolean).map(tag => h('span.tag', tag))),
      groups.filter(({state}) => state !== 'Current' && state !== 'Unknown').map(each => group(each, secret))));
}

function group({state, reason, message, count: total, clusters = []}, {namespace, bar}) {
  const shown = clusters.slice(0, maxChips);
  const more = total - shown.length;
  return h('p.chips',
    h('strong', state),
    shown.map(cluster => h('a.chip', {href: barLink(namespace, bar, {cluster})}, cluster)),
    more > 0 && h('span.muted', shown.length ? `+${number(more)}` : count(more, 'cluster')),
    reason && h('span.muted', reason, message && ': ', prose(message)));
}
