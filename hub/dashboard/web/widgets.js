// The pieces that several pages are made of.

import {h} from './dom.js';
import {barLink, clusterLink, fleetLink, here, parameter} from './route.js';

// Worst first. Each state has a sign as well as a colour.
const signs = {
  NonCompliant: 'M4.5 4.5l7 7m0-7l-7 7',
  Pending: 'M3 8h9.5M8.5 4l4 4-4 4',
  Unknown: 'M5.5 5.8a2.5 2.5 0 1 1 3.7 2.2c-.8.5-1.2.9-1.2 1.7M8 12.6v.1',
  Compliant: 'M3.5 8.5l3 3 6-7',
};
export const states = Object.keys(signs);

export const icon = state => h('svg.icon', {viewBox: '0 0 16 16', 'aria-hidden': 'true'}, h('path', {d: signs[state]}));
export const mark = state => h(`span.mark.${state}`, {role: 'img', 'aria-label': state, title: state}, icon(state));
export const pill = (state, label = state) => h(`span.pill.${state}`, icon(state), label);

export const number = n => n.toLocaleString('en');
export const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? '' : 's'}`;
export const tallies = counts => Object.entries(counts).filter(([, n]) => n).map(([what, n]) => ` · ${number(n)} ${what}`);
export const capital = text => text.replace(/^./, first => first.toUpperCase());
export const words = code => code.replace(/\B[A-Z]/g, letter => ` ${letter.toLowerCase()}`);
export const few = (names, limit) => (names.length > limit + 1 ? [...names.slice(0, limit), `and ${number(names.length - limit)} more`] : names);
export const objectName = ({kind, namespace, name}) => [kind, namespace, name].filter(Boolean).join('/');
export const lacks = (view, part) => view.gaps?.some(gap => gap.part === part) ?? false;
export const seesRows = view => !lacks(view, 'Rows') && !lacks(view, 'Clusters');

// Sets what a message has between backticks as code.
export const prose = (message = '') => message.split(/`([^`]+)`/).map((part, i) => (i % 2 ? h('code', part) : part));

// A pin's message holds what someone typed, which is shown as it is.
export const messageOf = ({reason, message}) => (reason === 'Pinned' ? message : prose(message));

let now;

// Ages are by the hub's clock.
export function setClock(time) {
  now = new Date(time);
}

function duration(milliseconds) {
  const seconds = Math.max(0, milliseconds / 1000);
  const [size, unit] = [[86400, 'd'], [3600, 'h'], [60, 'm']].find(([size]) => seconds >= 2 * size) ?? [1, 's'];
  return Math.floor(seconds / size) + unit;
}

const moment = (time, text) => h('time', {datetime: time, title: new Date(time).toLocaleString()}, text);
export const ago = time => time && moment(time, `${duration(now - new Date(time))} ago`);
export const until = time => moment(time, `in ${duration(new Date(time) - now)}`);
export const date = time => moment(time, new Date(time).toLocaleString([], {dateStyle: 'medium', timeStyle: 'short'}));

// Draws shares of a total, given by state. The numbers are always written beside it.
export function meter(shares, total) {
  let x = 0;
  // A single cluster among thousands stays visible.
  const sizes = states.toReversed().map(state => [state, shares[state] > 0 ? Math.max(shares[state], total / 40) : 0]);
  const whole = Math.max(1, total, sizes.reduce((sum, [, size]) => sum + size, 0));
  return h('svg.meter', {viewBox: `0 0 ${whole} 1`, preserveAspectRatio: 'none', 'aria-hidden': 'true'},
    sizes.map(([state, width]) => h(`rect.${state}`, {x: (x += width) - width, width, height: 1})));
}

// A cluster that waits for a window or another Bar, or is pinned, may be ready, but is not drawn as current.
export function countsMeter({total, ready, failed, unknown, awaitingWindow = 0, awaitingDependency = 0, pinned = 0}) {
  const current = Math.max(0, ready - awaitingWindow - awaitingDependency - pinned);
  return meter({Compliant: current, NonCompliant: failed, Unknown: unknown, Pending: total - current - failed - unknown}, total);
}

// A card takes the focus when a control in it has gone.
export const card = (title, tools, ...body) =>
  h('section.card', {'data-card': [title].flat()[0], tabindex: -1}, h('header', h('h2', title), tools), body);
export const empty = (...text) => h('p.empty', text);
export const tile = (label, value, ...rest) => h('div.tile', h('h2', label), h('p.value', value), rest);
export const ratio = (part, whole) => [number(part), h('small', ` / ${number(whole)}`)];
export const barName = (namespace, name) => [h('span.muted', `${namespace}/`), name];
export const notFound = (title, hint) => h('div.blank', icon('Unknown'), h('h1', title), h('p', hint), h('a', {href: fleetLink()}, 'Back to the fleet'));

export function pager({page, pages}, name, what) {
  const step = (to, sign, label) => h('a', {
    href: here({[name]: Math.min(Math.max(to, 1), pages)}), 'data-key': `${label} ${what}`,
    'aria-label': `${label} ${what}`, 'aria-disabled': String(to < 1 || to > pages),
  }, sign);
  return pages > 1 && h('nav.pager', {'aria-label': `Pages of ${what}`},
    `${what}, page ${page} of ${pages}`, step(page - 1, '‹', 'Previous'), step(page + 1, '›', 'Next'));
}

export const search = (name, label) => h('input', {type: 'search', name, value: parameter(name), placeholder: label, 'aria-label': label, autocomplete: 'off', spellcheck: 'false'});

// A parameter that a link has set, and a click takes away.
const applied = (name, label) => parameter(name) && h('a.chip.applied', {href: here({[name]: '', page: ''}), title: 'Remove this filter'}, `${label}${parameter(name)} ×`);

export const filters = (view, mistake, ...first) => h('div.filters', {role: 'search'},
  first, search('clusters', 'Cluster name'),
  (!lacks(view, 'Clusters') || parameter('labels')) && search('labels', 'Cluster labels: env=prod'),
  h('select', {name: 'state', 'aria-label': 'State'}, h('option', {value: ''}, 'Any state'), states.map(state => h('option', {selected: state === parameter('state')}, state))),
  applied('reason', ''), applied('like', 'same as '), mistake && h('p.mistake', mistake));

export const noMatch = what => `No ${what} matches these filters.${parameter('labels') && ' The labels are those of clusters, not of Bars.'}`;

// Lists problems. A cluster's name leads to the Bar's log there, or for a problem with no Bar to the cluster.
export function problemList(problems, {named, limit}) {
  return h('ul.list.problems', problems.map(({compliance, reason, message, count: total, clusters = [], namespace, bar, orphaned}) => h('li',
    {'data-key': [namespace, bar, reason].join()},
    mark(compliance),
    h('div.grow',
      h('p', h('strong', reason), named && bar && h('a.subject', {href: barLink(namespace, bar)}, barName(namespace, bar))),
      h('p.message', messageOf({reason, message}))),
    h('div.chips',
      clusters.slice(0, limit).map(cluster => h('a.chip', {href: bar ? barLink(namespace, bar, {cluster}) : clusterLink(cluster)}, cluster)),
      total > limit && h('a.chip.more', {href: bar ? barLink(namespace, bar, {reason}) : !orphaned && fleetLink({reason})}, `+${number(total - limit)}`)))));
}

export const pods = row => row.pods && `${row.pods.available}/${row.pods.desired}`;

// Makes a table from rows of cells, of which the first names its row. A column whose heading is absent is left out.
// On a narrow screen each cell is shown with its heading.
export function table(id, headings, rows) {
  const cell = (content, i) => headings[i] && (i === 0 ? h('th', {scope: 'row'}, content) : h('td', {'data-label': headings[i]}, content));
  return h('div.scroll', h('table.rows', {id},
    h('thead', h('tr', headings.map(name => name && h('th', {scope: 'col'}, name)))),
    h('tbody', rows.map(cells => h('tr', cells.map(cell))))));
}

// Tabulates rows of the read model. subject(row) makes the first cell, and logLink(row) an address.
export function rowTable(rows, heading, subject, logLink) {
  const staged = rows.some(row => row.stage);
  const granted = rows.some(row => row.level);
  const reported = rows.some(row => row.revision);
  const headings = [heading, 'State', 'Reason', staged && 'Stage', granted && 'Level', ...['Available', 'Revision', 'Sent'].map(name => reported && name), 'Log'];
  return table(undefined, headings, rows.map(row => [
    subject(row),
    pill(row.compliance),
    h('p.reason', row.reason, h('span.muted', ' ', row.reason !== 'Healthy' && messageOf(row))),
    row.stage,
    row.level,
    pods(row),
    row.revision && [h('code', row.revision), row.sentRevision && h('p.muted', 'sent ', h('code', row.sentRevision))],
    row.sentAt && h('span.muted', ago(row.sentAt)),
    h('a.chip', {href: logLink(row)}, 'Log'),
  ]));
}
