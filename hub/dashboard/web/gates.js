// A Bar's checks and dependencies.

import {h} from './dom.js';
import {barLink} from './route.js';
import {card, count, number, pill, table, words} from './widgets.js';

const states = {Passed: 'Compliant', Failed: 'NonCompliant', Measuring: 'Pending', Inconclusive: 'Pending'};

const samplesOf = ({outcome, passedSamples = 0, samples}) => outcome !== 'Unknown' && `${passedSamples}/${samples}`;

export function checkCard({rollout: {checks}}, logLink) {
  const headings = ['Check', 'Stage', 'Outcome', 'Last value', 'Limit', 'Samples', 'Passed on', 'Worst on'];
  return checks && card('Checks', null, table('checks', headings, checks.map(check => [
    check.name,
    check.stage,
    pill(states[check.outcome] ?? 'Unknown', words(check.outcome)),
    check.value && h('strong', check.value),
    check.limit,
    samplesOf(check),
    check.clusters > 0 && check.outcome !== 'Unknown' && `${number(check.passedClusters)} of ${count(check.clusters, 'cluster')}`,
    (check.cluster || check.message) &&
      h('p.reason', check.cluster && h('a', {href: logLink(check)}, check.cluster), h('span.muted', ' ', check.message)),
  ])));
}

// What the checks have found on a row's cluster.
export const findings = ({checks = []}) => checks.map(check => h('p.muted',
  `Check ${check.name}: ${words(check.outcome)} · ${check.value ?? 'no value'}, must be ${check.limit}`,
  samplesOf(check) && ` · ${samplesOf(check)} samples`, check.message && ` · ${check.message}`));

export function dependencyCard({namespace, dependencies}) {
  return dependencies && card('Depends on', null, h('ul.list', {id: 'dependencies'}, dependencies.map(dependency => h('li',
    h('div.grow',
      h('p.chips',
        h('a', {href: barLink(namespace, dependency.name)}, h('strong', dependency.name)),
        dependency.version && h('span.tag', `version ${dependency.version}`)),
      h('p.muted', chain(dependency))),
    dependency.waiting > 0 && pill('Pending', `${count(dependency.waiting, 'cluster')} waiting`)))));
}

// A chain holds versions that someone typed, so it is shown as it is.
function chain({unknown, message, clusters: [first] = []}) {
  if (unknown) return 'Not known.';
  if (!message) return 'It holds no cluster back.';
  return first ? `${first} waits for ${message}` : `A change would wait for ${message}`;
}
