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
import {
  ago, barName, card, count, countsMeter, date, empty, few, filters, lacks, mark, messageOf, meter, notFound, number, objectName, pager, pill, pods, problemList, prose, ratio, rowTable, tile, until, words,
} from './widgets.js';

const logLink = ({cluster}) => here({cluster, container: '', previous: ''});

const seesRows = view => !lacks(view, 'Rows') && !lacks(view, 'Clusters');

export function barPage(view, namespace, name) {
  const {bar, problems} = view;
  if (!bar) return notFound(`No Bar ${namespace}/${name}`, 'It does not exist, or is not among those that you may read.');
  const tags = [
    ...contents(bar), bar.version && `version ${bar.version}`, bar.protected && 'Protected',
    bar.inform && 'Inform', bar.driftPolicy === 'Exact' && 'Exact drift policy', bar.suspended && 'Suspended', bar.deleting && 'Deleting',
  ].filter(Boolean);
  return h('div.stack',
    h('div.title',
      h('div.heading', h('h1', h('span', barName(namespace, name)), pill(bar.compliance)), barButtons(view)),
      h('p.chips', tags.map(tag => h('span.tag', tag)), few(bar.images, 6).map(image => h('code.tag', image))),
      h('p', h('strong', bar.reason), ' ', h('span.muted', prose(bar.message))),
      (bar.notices ?? []).map(({reason, message}) => h('p.notice', h('strong', reason), ' ', h('span.muted', prose(message)))),
      bar.heldRemovals && h('p', `Removal from ${count(bar.heldRemovals.count, 'cluster')} waits for `, h('code', `barkeep prune ${name} --namespace ${namespace}`))),
    parameter('cluster') && chosenCard(view, parameter('cluster')),
    view.chosen && objectCards(view, {on: view.chosen.cluster}),
    h('div.tiles', replicaTile(bar), tiles(bar)),
    bar.rollout.stages && card('Stages', null, h('ol.stages', bar.rollout.stages.map(each => stage(each, bar.rollout)))),
    checkCard(bar, logLink),
    dependencyCard(bar),
    problems.length > 0 && card('Problems', null, problemList(problems, {named: false, limit: 4})),
    replicaCards(view, logLink),
    view.pins.total > 0 && pinCard(view),
    !view.chosen && objectCards(view, {}),
    secretCard(view),
    h('div.split.even', revisionCard(view), driftCard(view)),
    clusterCard(view));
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
      h('div.grow', h('strong', chosen.reason), h('p', messageOf(chosen)), findings(chosen), copies(chosen), differences(chosen), additions(chosen)),
      h('dl', facts.map(([term, value]) => h('div', h('dt', term), h('dd', value)))))
      : h('p.note', seesRows(view) ? 'No state is known for the Bar on this cluster.' : "The Bar's status does not name this cluster."),
    logPanel('Pod log', cluster, bar)));
}

const tallies = counts => Object.entries(counts).filter(([, n]) => n).map(([what, n]) => ` · ${number(n)} ${what}`);

function tiles({counts, rollout}) {
  const {state, stage: current, waitingUntil, revision, lastGoodRevision, blockedRevision, resend, newValues, probation, restarting, openFor} = rollout;
  const held = tallies({'awaiting a window': counts.awaitingWindow, 'awaiting a dependency': counts.awaitingDependency, pinned: counts.pinned});
  const wait = waitingUntil && [state === 'Soaking' ? ' · soak ends ' : ' · deadline ', until(waitingUntil)];
  return [
    tile('Clusters ready', ratio(counts.ready, counts.total), countsMeter(counts), h('p.muted', `${number(counts.failed)} failed · ${number(counts.unknown)} unknown`, held)),
    tile('Sent this revision', ratio(counts.updated, counts.total), meter({Pending: counts.updated}, counts.total), h('p.muted', h('code', revision))),
    tile('Rollout', words(state), h('p.muted', current && `stage ${current}`, wait),
      resend && h('p.muted', `resend ${resend} of this revision`),
      restarting && h('p.muted', state === 'Halted' ? 'a restart is halted' : 'a restart is under way'),
      openFor && h('p.muted', 'windows and freezes are lifted for ', h('code', openFor)),
      newValues && h('p.muted', `new value of Secret ${few(newValues, 3).join(', ')}`),
      probation && h('p.muted', 'on probation: the revision can still be rolled back'),
      blockedRevision && h('p.muted', 'blocked ', h('code', blockedRevision))),
    tile('Last good revision', lastGoodRevision ? h('code', lastGoodRevision) : 'None yet'),
  ];
}

function stage({name, state, total, ready, updating, awaitingWindow = 0, awaitingDependency = 0, failed, skipped, soak, manual, approved}, {checks = []}) {
  const rest = tallies({updating, 'awaiting a window': awaitingWindow, 'awaiting a dependency': awaitingDependency, failed, skipped});
  const checked = checks.filter(check => check.stage === name).length;
  return h('li', {'aria-current': state === 'Current' && 'step'},
    h('p.chips', h('strong.grow', name), soak && h('span.tag', `soak ${soak}`), checked > 0 && h('span.tag', count(checked, 'check')),
      manual && h('span.tag', approved ? 'approved' : 'needs approval'), state && h('span.tag.state', state)),
    meter({Compliant: ready, Pending: updating + awaitingWindow + awaitingDependency, NonCompliant: failed, Unknown: skipped}, total),
    h('p.muted', `${number(ready)} of ${number(total)} ready`, rest));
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

function driftCard(view) {
  const repair = ({drift, ...ref}) => h('p.muted', `${objectName(ref)}: ${drift}`);
  return card('Drift', pager(view.drift, 'driftPage', 'drift'), view.drift.total
    ? h('ul.list', view.drift.items.map(row => h('li',
      h('div.grow', h('a', {href: logLink(row)}, h('strong', row.cluster)), differences(row), additions(row), row.lastRepair && repair(row.lastRepair)),
      row.lastRepair && h('span.muted.aside', `${count(row.repairs ?? 1, 'repair')} · `, ago(row.lastRepair.time)))))
    : empty(lacks(view, 'Rows') || lacks(view, 'Clusters') ? 'Not visible to you.' : 'No cluster has reported drift.'));
}

// Opens the log on a cluster that the page cannot list.
const chooser = () => h('form.choose',
  h('input', {name: 'cluster', required: true, placeholder: 'Cluster name', 'aria-label': 'Cluster whose log to open', autocomplete: 'off', spellcheck: 'false'}),
  h('button', {type: 'submit'}, 'Open its log'));

function clusterCard(view) {
  const {bar, rows, mistake} = view;
  const none = seesRows(view) || bar.unlisted < bar.counts.total ? 'No cluster to list.' : "The Bar's status names only clusters with a problem, and has none.";
  const unplaced = (bar.unplaced ?? []).map(problem => ` ${problem.reason} holds for ${number(problem.count)} more.`);
  return card(['Clusters', rows.total > 0 && h('span.badge', number(rows.total))], filters(view, mistake),
    rows.total ? rowTable(rows.items, 'Cluster', row => h('a', {href: clusterLink(row.cluster)}, row.cluster), logLink) : empty(none),
    (rows.pages > 1 || bar.unlisted > 0 || !seesRows(view) || unplaced.length > 0) && h('footer',
      h('span.grow', bar.unlisted && `Counted but not named: ${count(bar.unlisted, 'cluster')} of ${number(bar.counts.total)}.`, unplaced),
      !seesRows(view) && chooser(),
      pager(rows, 'page', 'clusters')));
}
