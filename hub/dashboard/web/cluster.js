// A cluster's page.

import {h} from './dom.js';
import {logPanel} from './log.js';
import {objectCards} from './objects.js';
import {barLink, fleetLink} from './route.js';
import {ago, barName, card, empty, lacks, meter, notFound, number, pager, pill, prose, ratio, rowTable, tile, words} from './widgets.js';

export function clusterPage(view, name) {
  const {cluster, rows} = view;
  if (!cluster && !lacks(view, 'Clusters')) return notFound(`No cluster ${name}`, 'The hub has no ManagedCluster of that name.');
  const labels = Object.entries(cluster?.labels ?? {}).map(pair => pair.join('='));
  const subject = row => h('a', {href: barLink(row.namespace, row.bar)}, barName(row.namespace, row.bar));
  return h('div.stack',
    h('div.title',
      h('h1', name, cluster && pill(cluster.compliance)),
      h('p.chips', labels.map(label => h('a.tag', {href: fleetLink({labels: label})}, label))),
      cluster?.drained && h('p', h('strong', 'Drained'), ' ',
        h('span.muted', 'The replicas of spread Bars go elsewhere until ', h('code', `barkeep undrain ${name}`))),
      cluster?.reason && h('p', h('strong', cluster.reason), ' ', h('span.muted', prose(cluster.message)))),
    cluster && h('div.tiles', tiles(cluster, lacks(view, 'Heartbeats') ? 'Not visible' : 'None')),
    card(['Bars', h('span.badge', number(rows.total))], pager(rows, 'page', 'Bars'),
      rows.total ? rowTable(rows.items, 'Bar', subject, row => barLink(row.namespace, row.bar, {cluster: name})) : empty('No Bar to list.')),
    objectCards(view, {on: name, named: true}),
    cluster?.hasAddon !== false && h('section.card', logPanel('Agent log', name)));
}

function tiles({connected, reason, agentVersion, lastHeard, bars = {}}, absent) {
  const total = Object.values(bars).reduce((a, b) => a + b, 0);
  return [
    tile('Bars compliant', ratio(bars.Compliant ?? 0, total), meter(bars, total)),
    tile('Agent', connected ? 'Connected' : words(reason ?? 'Unknown')),
    tile('Agent version', agentVersion ?? absent),
    tile('Last heard', ago(lastHeard) ?? absent),
  ];
}
