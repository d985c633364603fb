// The first page: totals, problems, every cluster, and the map.

import {h} from './dom.js';
import {mapCard} from './map.js';
import {clusterLink} from './route.js';
import {card, count, empty, few, icon, lacks, meter, number, pager, problemList, ratio, states, tile, words} from './widgets.js';

const byLetter = Object.fromEntries(states.map(state => [state[0], state]));
const sum = counts => Object.values(counts).reduce((a, b) => a + b, 0);

export function overviewPage(view) {
  const clusterStates = [...view.states].map(letter => byLetter[letter]);
  const clusters = {};
  for (const state of clusterStates) clusters[state] = (clusters[state] ?? 0) + 1;
  const listed = !lacks(view, 'Clusters');
  if (!listed && lacks(view, 'Namespaces') && sum(view.bars) === 0) return h('div.blank', icon('Unknown'), h('h1', headline(view)));
  return h('div.stack',
    h('h1', headline(view)),
    h('div.tiles', stateTile('Bars compliant', view.bars), listed && [stateTile('Clusters compliant', clusters), agentTile(view)], rolloutTile(view.rollouts)),
    h(listed ? 'div.split.paired' : 'div.split', problemCard(view), listed && clusterCard(view, clusterStates, clusters)),
    mapCard(view));
}

function headline(view) {
  const {bars, stale} = view;
  const total = sum(bars);
  const some = (n, what) => `${number(n)} of ${count(total, 'Bar')} ${n === 1 ? 'is' : 'are'} ${what}`;
  if (stale) return 'The state of the fleet is unknown';
  if (bars.NonCompliant) return some(bars.NonCompliant, 'non-compliant');
  if (bars.Pending) return some(bars.Pending, 'pending');
  if (bars.Unknown) return some(bars.Unknown, 'in an unknown state');
  if (lacks(view, 'Namespaces')) return total ? 'Every Bar that you see is compliant' : 'No Bars that you may see';
  return total ? 'Every Bar is compliant' : 'No Bars yet';
}

function breakdown(counts, except, otherwise) {
  const phrase = ([key, n]) => `${number(n)}\u00a0${words(key).toLowerCase().replace('non ', 'non-').replace(/^no /, 'with no ')}`;
  return h('p.muted', Object.entries(counts).filter(([key]) => key !== except).map(phrase).join(' · ') || otherwise);
}

function stateTile(label, counts) {
  const ordered = Object.fromEntries(states.filter(state => counts[state]).map(state => [state, counts[state]]));
  return tile(label, ratio(counts.Compliant ?? 0, sum(counts)), meter(counts, sum(counts)), breakdown(ordered, 'Compliant', 'none in another state'));
}

function agentTile({agents, connected}) {
  return tile('Agents connected', ratio(connected, agents), meter({Compliant: connected, Unknown: agents - connected}, agents),
    h('p.muted', agents > connected ? `${number(agents - connected)} not heard from` : 'none is silent'));
}

function rolloutTile(rollouts) {
  const {Complete = 0, RolledBack = 0, Halted = 0, Suspended = 0, NoTargets = 0} = rollouts;
  const moving = sum(rollouts) - Complete - RolledBack - Halted - Suspended - NoTargets;
  return tile('Rollouts under way', number(moving), meter({Pending: moving, NonCompliant: RolledBack + Halted}, sum(rollouts)),
    breakdown(rollouts, 'Complete', 'nothing to roll out'));
}

function problemCard({problems, stale}) {
  return card(['Needs attention', problems.total > 0 && h('span.badge', number(problems.total))], pager(problems, 'problemPage', 'problems'),
    problems.total ? problemList(problems.items, {named: true, limit: 2}) : empty(stale ? 'Not known.' : 'Nothing needs attention.'));
}

// A large fleet is a field of dots. The keyboard reaches the same clusters through the map.
function clusterCard(view, clusterStates, counts) {
  const [names, drained] = [view.names, view.drained ?? []];
  const size = names.length > 1200 ? 'tiny' : names.length > 250 ? 'small' : 'large';
  const named = names.length <= 15;
  const legend = h('ul.legend', states.map(state => counts[state] && h('li', h(`i.dot.${state}`), state)).filter(Boolean));
  const marked = new Set(drained);
  const state = (name, i) => clusterStates[i] + (marked.has(name) ? ' · drained' : '');
  const link = (name, i) => (named
    ? h(`a.plate.${clusterStates[i]}`, {href: clusterLink(name)}, icon(clusterStates[i]), h('strong', name), h('small', state(name, i)))
    : h(`a.dot.${clusterStates[i]}`, {href: clusterLink(name), title: `${name}: ${state(name, i)}`, tabindex: -1}));
  return card('Clusters', !named && legend,
    names.length ? h(named ? 'div.plates' : `div.dots.${size}`, {'aria-hidden': String(!named)}, names.map(link)) : empty('The hub has no clusters.'),
    !named && drained.length > 0 && h('footer', `Drained: ${few(drained, 5).join(', ')}`));
}
