// Where a spread Bar's replicas are, and how they have moved.

import {h} from './dom.js';
import {ago, card, count, meter, number, pager, prose, ratio, table, tile} from './widgets.js';

export function replicaTile({replicas}) {
  if (!replicas) return undefined;
  const {total, ready, doubt, unplaced = 0} = replicas;
  if (doubt) return tile('Replicas ready', ['?', h('small', ` / ${number(total)}`)], meter({Unknown: total}, total), h('p.muted', doubt));
  const lacking = Math.max(0, total - ready);
  const homeless = Math.min(lacking, unplaced);
  return tile('Replicas ready', ratio(ready, total), meter({Compliant: ready, Pending: lacking - homeless, NonCompliant: homeless}, total),
    h('p.muted', unplaced ? `${number(unplaced)} with nowhere to go` : 'across the clusters'));
}

export function replicaCards({bar: {replicas}, shares}, logLink) {
  return [shares.total > 0 && shareCard(shares, replicas, logLink), replicas?.moves && moveCard(replicas.moves)];
}

function shareCard(shares, {unlisted}, logLink) {
  return card('Replicas', pager(shares, 'sharePage', 'shares'),
    table('shares', ['Cluster', 'Share', 'Wanted', 'Ready', 'Why'], shares.items.map(share => [
      h('a', {href: logLink(share)}, share.cluster),
      number(share.share),
      number(share.wanted),
      share.ready === undefined ? h('span.muted', 'unknown') : number(share.ready),
      (share.reason || share.message) && h('p.reason', share.reason, h('span.muted', ' ', prose(share.message))),
    ])),
    unlisted > 0 && h('footer', `and ${count(unlisted, 'more cluster')}, which the Bar's status has no room for`));
}

function moveCard(moves) {
  return card('Recent moves', null, h('ul.list', {id: 'moves'}, moves.map(({time, cause, detail}) => h('li',
    h('p.grow', h('strong', cause), ' ', h('span.muted', detail)),
    h('span.muted.aside', ago(time))))));
}
