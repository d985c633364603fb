// The map of Bars by clusters.

import {h} from './dom.js';
import {barLink, clusterLink, here} from './route.js';
import {barName, card, count, countsMeter, empty, filters, icon, mark, noMatch, number, pager, search, seesRows, states, words} from './widgets.js';

// Up to this many columns, each has room for its reasons.
const maxRoomy = 5;
const rolloutTags = {Progressing: 'rolling out'};

export function mapCard(view) {
  const {columns, rows, clusters, mistake} = view.map;
  const absent = seesRows(view) ? 'Not placed' : 'No problem reported';
  const folded = columns.total < clusters;
  const nothing = Object.keys(view.bars).length ? noMatch('Bar') : 'Apply a Bar on the hub, and it appears here.';
  return card('Compliance map', filters(view, mistake, search('bars', 'Bar or namespace')),
    rows.total ? h('div.scroll', table(view.map, absent)) : empty(nothing),
    h('footer',
      h('ul.legend', states.map(state => h('li', mark(state), state)), h('li', h('span.absent'), absent)),
      h('span.grow'),
      h('span', count(clusters, 'cluster'), !seesRows(view) && ' with a problem', folded && ', those alike in one column'),
      pager(rows, 'barPage', 'Bars'), pager(columns, 'page', 'columns')));
}

function table({columns, rows, verdicts}, absent) {
  const roomy = columns.items.length <= maxRoomy;
  const firstRow = rows.items.find(row => row.cells.some(Boolean));
  const cell = (row, i) => {
    const {compliance, reason} = verdicts[row.cells[i]];
    const column = columns.items[i];
    if (!compliance) return h('td', h('span.absent', {role: 'img', 'aria-label': absent, title: absent}));
    const label = `${row.namespace}/${row.name} on ${describe(column)}: ${compliance}, ${reason}`;
    // The map is one stop for Tab. The arrow keys do the rest.
    const tabindex = row === firstRow && i === row.cells.findIndex(Boolean) ? 0 : -1;
    return h('td', h(`a.cell.${compliance}`, {href: barLink(row.namespace, row.name, {cluster: column.name}), title: label, 'aria-label': label, tabindex},
      icon(compliance), roomy && h('span', reason)));
  };
  return h(`table.map.${columns.total === 0 ? 'bare' : roomy ? 'roomy' : 'dense'}`,
    h('thead', h('tr', h('th.lead', {scope: 'col'}, 'Bar'), h('th.lead.ready', {scope: 'col'}, 'Clusters ready'), columns.items.map(columnHead))),
    h('tbody', rows.items.map(row => h('tr',
      h('th', {scope: 'row'}, h('a.name', {href: barLink(row.namespace, row.name)}, mark(row.compliance), h('span', barName(row.namespace, row.name)),
        row.rollout !== 'Complete' && h('small.tag', rolloutTags[row.rollout] ?? words(row.rollout).toLowerCase()))),
      h('td.ready', h('div', countsMeter(row.counts), `${number(row.counts.ready)}/${number(row.counts.total)}`)),
      row.cells.map((_, i) => cell(row, i))))));
}

const describe = ({name, count: n}) => (n > 1 ? `${name} and ${count(n - 1, 'other')}` : name);

function columnHead(column) {
  const href = column.count > 1 ? here({like: column.name, page: ''}) : clusterLink(column.name);
  return h('th.column', {scope: 'col'}, h('a', {href, title: describe(column), tabindex: -1}, h('span', column.name), h('b', column.count > 1 && `+${number(column.count - 1)}`)));
}

const moves = {ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0]};

// Moves the focus to the next link in the arrow's direction.
export function moveInMap(event) {
  const from = event.target.closest('.map td, .map th');
  if (!from || !moves[event.key] || event.altKey || event.metaKey) return;
  event.preventDefault();
  const [down, right] = moves[event.key];
  const {rows} = from.closest('table');
  for (let step = 1; ; step++) {
    const cell = rows[from.parentElement.rowIndex + step * down]?.cells[from.cellIndex + step * right];
    if (!cell) return;
    const link = cell.querySelector('a');
    if (link) return link.focus();
  }
}
