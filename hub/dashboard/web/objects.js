// The objects that fail, wait or are unassessed, and those that were kept.

import {h} from './dom.js';
import {barLink} from './route.js';
import {barName, card, count, mark, number, pager, prose} from './widgets.js';

// An object that holds nothing back is listed only because something about it is not known.
const stateOf = {Failed: 'NonCompliant', Progressing: 'Pending', Healthy: 'Unknown'};
const maxChips = 3;

// objectCards(view, {on}) is for a page or a choice of one cluster, and {named} adds each object's Bar.
export function objectCards(view, options) {
  const {objects, kept, unlistedObjects, unlistedKept} = view;
  const on = options.on && !options.named ? ` on ${options.on}` : '';
  return [
    objects.total > 0 && h('div', {id: 'objects'}, listCard(`Objects${on}`, objects, unlistedObjects, pager(objects, 'objectPage', 'objects'), options)),
    kept.total > 0 && h('div', {id: 'kept'}, listCard(`Kept${on}`, kept, unlistedKept, pager(kept, 'keptPage', 'kept objects'), options)),
  ];
}

function listCard(title, {items, total}, unlisted, tools, options) {
  const stepped = items.some(item => item.step);
  return card([title, h('span.badge', number(total))], tools,
    h('ul.list.objects', items.map(item => entry(item, stepped, options))),
    unlisted > 0 && h('footer', `An agent lists only the first: ${count(unlisted, 'more object')} not shown.`));
}

function entry({object, step = 0, outcome, reason, message, namespace, bar, count: total, clusters}, stepped, {on, named}) {
  return h('li', {'data-key': [namespace, bar, object].join()},
    outcome && mark(stateOf[outcome] ?? 'Unknown'),
    h('div.grow',
      h('p.chips', h('strong', h('code', object)), h('span.tag', reason), stepped && h('span.tag', `step ${step}`)),
      h('p.muted', prose(message))),
    h('div.chips',
      named && h('a.chip', {href: barLink(namespace, bar, {cluster: on})}, barName(namespace, bar)),
      !on && clusters.slice(0, maxChips).map(cluster => h('a.chip', {href: barLink(namespace, bar, {cluster})}, cluster)),
      !on && total > maxChips && h('span.muted.aside', `+${number(total - maxChips)}`)));
}
