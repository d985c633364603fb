// A Bar's page.

import {actionButton, barButtons} from './actions.js';
import {h} from './dom.js';
import {checkCard, dependencyCard, findings} from './gates.js';
import {logPanel} from './log.js';
import {objectCards} from './objects.js';
import {replicaCards, replicaTile} from './replicas.js';
import {revisionCard} from './revisions.js';
import {clusterLink, here, parameter} from './route.js';
import {secretCard} from './secrets.js';
import {offSpec, stageCard} from './stages.js';
import {
  ago, barName, card, count, countsMeter, date, empty, few, filters, mark, messageOf, meter, noMatch, notFound, number, objectName,
  pager, pill, pods, problemList, prose, ratio, rowTable, seesRows, tallies, tile, until, words,
} from './widgets.js';

const logLink = ({cluster}) => here({cluster, container: '', previous: ''});

export function barPage(view, namespace, name) {
  const {bar, problems} = view;
  if (!bar) return notFound(`No Bar ${namespace}/${name}`, 'It does not exist, or is not among those that you may read.');
  const tags = [
    ...contents(bar), bar.protected && 'Protected',
    bar.inform && 'Inform', bar.driftPolicy === 'Exact' && 'Exact drift policy', bar.suspended && 'Suspended', bar.deleting && 'Deleting',
  ].filter(Boolean);
  return h('div.stack',
    h('div.title',
      h('div.heading', h('h1', h('span', barName(namespace, name)), pill(bar.compliance)), barButtons(view)),
      h('p.chips', tags.map(tag => h('span.tag', tag)), release(bar)),
      h('p', h('strong', bar.reason), ' ', h('span.muted', prose(bar.message))),
      (bar.notices ?? []).map(({reason, message}) => h('p.notice', h('strong', reason), ' ', h('span.muted', prose(message)))),
      bar.heldRemovals && h('p', `Removal from ${count(bar.heldRemovals.count, 'cluster')} waits for `, h('code', `barkeep prune ${name} --namespace ${namespace}`))),
    parameter('cluster') && chosenCard(view, parameter('cluster')),
    view.chosen && objectCards(view, {on: view.chosen.cluster}),
    h('div.tiles', replicaTile(bar), tiles(bar)),
    stageCard(view),
    checkCard(bar, logLink),
    problems.length > 0 && card('Problems', null, problemList(problems, {named: false, limit: 4})),
    h('div.split', replicaCards(view, logLink)),
    h('div.split', dependencyCard(bar), view.pins.total > 0 && pinCard(view)),
    !view.chosen && objectCards(view, {}),
    secretCard(view),
    h('div.split', revisionCard(view), seesRows(view) && driftCard(view)),
    clusterCard(view));
}

// The version and the images are the spec's, which the clusters may have been taken off.
function release({version, images, rollout}) {
  const tags = [version && h('span.tag', `version ${version}`), few(images ?? [], 6).map(image => h('code.tag', image))];
  if (!offSpec(rollout)) return tags;
  const fate = {RollingBack: 'being rolled back', Suspended: 'to be rolled back'}[rollout.state] ?? 'rolled back';
  return h('span.chips.withdrawn', h('span.muted', `In the spec, but ${fate}:`), tags);
}

// A Bar that is one workload with its companions goes by that workload's kind.
function contents({workloadKind, workloads = [], resources, resourcesFrom = []}) {
  if (workloadKind && workloads.length + resourcesFrom.length === 0) return [workloadKind];
  const all = workloads.length + (workloadKind ? 1 : 0);
  return [all > 0 && count(all, 'workload'), resources && count(resources, 'resource'), resourcesFrom.length > 0 && `objects from ConfigMap ${few(resourcesFrom, 3).join(', ')}`];
}

function chosenCard(view, cluster) {
  const {bar, chosen, chosenPinned, mayAct} = view;
  const tools = [
    mayAct && !bar.deleting && actionButton(chosenPinned ? 'unpin' : 'pin', {cluster}),
    h('a.button', {href: logLink({})}, 'Close'),
  ];
  const facts = chosen && [['Pods available', pods(chosen)], ['Revision', chosen.revision], ['Revision sent', chosen.sentRevision], ['Stage', chosen.stage], ['Level', chosen.level], ['At step', chosen.step?.toString()], ['Sent', ago(chosen.sentAt)]].filter(([, value]) => value);
  return h('div', {id: 'chosen'}, card(['On ', h('a', {href: clusterLink(cluster)}, cluster)], tools,
    chosen ? h(`div.verdict.${chosen.compliance}`,
      mark(chosen.compliance),
      h('div.grow', h('strong', chosen.reason), h('p', messageOf(chosen)), findings(chosen), copies(chosen), differences(chosen), additions(chosen), lastDrift(chosen)),
      h('dl', facts.map(([term, value]) => h('div', h('dt', term), h('dd', value)))))
      : h('p.note', seesRows(view) ? 'No state is known for the Bar on this cluster.' : "The Bar's status does not name this cluster."),
    logPanel('Pod log', cluster, bar)));
}

function tiles({counts, rollout}) {
  const {state, stage: current, waitingUntil, revision, lastGoodRevision, blockedRevision, resend, newValues, probation, restarting, openFor} = rollout;
  const held = tallies({'awaiting a window': counts.awaitingWindow, 'awaiting a dependency': counts.awaitingDependency, pinned: counts.pinned});
  const wait = waitingUntil && [state === 'Soaking' ? ' · soak ends ' : ' · deadline ', until(waitingUntil)];
  return [
    tile('Clusters ready', ratio(counts.ready, counts.total), countsMeter(counts), h('p.muted', `${number(counts.failed)} failed · ${number(counts.unknown)} unknown`, held)),
    tile('Sent this revision', ratio(counts.updated, counts.total), meter({Pending: counts.updated}, counts.total), h('p.muted', h('code', revision))),
    tile('Rollout', h('span.word', words(state)), h('p.muted', current && `stage ${current}`, wait),
      resend && h('p.muted', `resend ${resend} of this revision`),
      restarting && h('p.muted', state === 'Halted' ? 'a restart is halted' : 'a restart is under way'),
      openFor && h('p.muted', 'windows and freezes are lifted for ', h('code', openFor)),
      newValues && h('p.muted', `change to Secret ${few(newValues, 3).join(', ')}`),
      probation && h('p.muted', 'on probation: the revision can still be rolled back'),
      blockedRevision && h('p.muted', 'blocked ', h('code', blockedRevision))),
    tile('Last good revision', lastGoodRevision ? h('code', lastGoodRevision) : h('span.word', 'None yet')),
  ];
}

function pinCard({pins, mayAct}) {
  return card(['Pins', h('span.badge', number(pins.total))], pager(pins, 'pinPage', 'pins'),
    h('ul.list', {id: 'pins'}, pins.items.map(({cluster, reason, until: end}) => h('li',
      h('div.grow', h('a', {href: logLink({cluster})}, h('strong', cluster)), h('p.muted', reason ?? 'No reason given.')),
      h('span.muted.aside', end ? ['until ', date(end)] : 'until it is unpinned'),
      mayAct && actionButton('unpin', {cluster})))));
}

const copies = row => (row.secrets ?? []).map(({name, state}) => h('p.muted', `Secret/${name}: ${state}`));

const differences = row => (row.differences ?? []).map(({missing, fields = [], restartsPods, ...ref}) =>
  h('p.muted', `${objectName(ref)} `, missing ? 'is missing' : `differs in ${fields.join(', ')}`, restartsPods && '; enforcing would restart its pods'));

const additions = row => (row.additions ?? []).map(({path, writer, ...ref}) =>
  h('p.muted', `${objectName(ref)}: ${writer} added ${path}`));

// What a cluster reported before it went silent.
const lastDrift = ({lastDrift: last}) => last && [h('p', h('span.tag', 'last known: the cluster is not heard from')), differences(last), additions(last)];

function driftCard(view) {
  const {drift, stale, bar: {counts}} = view;
  const repair = ({drift: what, ...ref}) => h('p.muted', `${objectName(ref)}: ${what}`);
  const none = counts.unknown > 0 ? `None is known, but ${count(counts.unknown, 'cluster')} cannot tell.` : 'No cluster has reported drift.';
  return card('Drift', [stale && h('span.tag', 'last known'), pager(drift, 'driftPage', 'drift')], drift.total
    ? h('ul.list', {id: 'drift'}, drift.items.map(row => h('li',
      h('div.grow', h('a', {href: logLink(row)}, h('strong', row.cluster)),
        differences(row), additions(row), lastDrift(row), row.lastRepair && repair(row.lastRepair)),
      row.lastRepair && h('span.muted.aside', `${count(row.repairs ?? 1, 'repair')} · `, ago(row.lastRepair.time)))))
    : empty(none));
}

// Opens the log on a cluster that the page cannot list.
const chooser = () => h('form.choose',
  h('input', {name: 'cluster', required: true, placeholder: 'Cluster name', 'aria-label': 'Cluster whose log to open', autocomplete: 'off', spellcheck: 'false'}),
  h('button', {type: 'submit'}, 'Open its log'));

function clusterCard(view) {
  const {bar, rows, mistake} = view;
  const filtered = ['clusters', 'labels', 'state', 'reason'].some(parameter);
  const none = seesRows(view) ? 'No cluster to list.' : 'Only clusters with a problem are named to you, and there is none.';
  const unplaced = (bar.unplaced ?? []).map(problem => ` ${problem.reason} holds for ${number(problem.count)} more.`);
  return card(['Clusters', rows.total > 0 && h('span.badge', number(rows.total))], (rows.total > 0 || filtered) && filters(view, mistake),
    rows.total ? rowTable(rows.items, 'Cluster', row => h('a', {href: clusterLink(row.cluster)}, row.cluster), logLink) : empty(filtered ? noMatch('cluster') : none),
    (rows.pages > 1 || bar.unlisted > 0 || !seesRows(view) || unplaced.length > 0) && h('footer',
      h('span.grow', bar.unlisted > 0 && `Counted but not named: ${count(bar.unlisted, 'cluster')} of ${number(bar.counts.total)}.`, unplaced),
      !seesRows(view) && chooser(),
      pager(rows, 'page', 'clusters')));
}
