// Keeps the page that the address names connected and drawn.

import {dismiss, openDialog} from './actions.js';
import {barPage} from './bar.js';
import {clusterPage} from './cluster.js';
import {fill, h} from './dom.js';
import {feedLog} from './log.js';
import {moveInMap} from './map.js';
import {overviewPage} from './overview.js';
import {arrive, keepingFocus, leave} from './place.js';
import {feedRevisions} from './revisions.js';
import {fleetLink, here, parameter, route} from './route.js';
import {account, keepAddress, restoreAddress, signInMethods, signInPage, signOut} from './signin.js';
import {events, explain, noteLocal} from './stream.js';
import {capital, icon, prose, setClock} from './widgets.js';

// The server sends an event every two seconds.
const silenceLimit = 7000;
const retryPause = 1500;

const pages = {fleet: overviewPage, bars: barPage, clusters: clusterPage};
const [main, alerts, trail, connection, person, theme, skip] =
  ['page', 'alerts', 'trail', 'connection', 'account', 'theme', 'skip'].map(id => document.getElementById(id));

let stream, timer, user;

async function connect() {
  stream?.abort();
  clearTimeout(timer);
  // A browser allows six connections to a server, so a tab that is out of sight gives up its own.
  if (document.hidden) return document.getElementById('sign-in') || show({status: ['Unknown', 'Paused']});
  const own = stream = new AbortController();
  const expectEvent = () => {
    clearTimeout(timer);
    timer = setTimeout(lose, silenceLimit);
  };
  const {path, query} = route();
  const view = {};
  const began = Date.now();
  let failure;
  try {
    expectEvent();
    for await (const changes of events(`api${path}?${query}`, {signal: own.signal})) {
      if (own.signal.aborted) return;
      expectEvent();
      draw(Object.assign(view, changes));
    }
  } catch (error) {
    failure = error;
  }
  const methods = failure?.status === 401 && await signInMethods(own.signal);
  if (own.signal.aborted) return;
  if (failure?.status === 401) keepAddress();
  if (methods) askToSignIn(methods);
  else if (!failure && user && Date.now() - began > retryPause) connect(); // A session or a proxy's patience has ended.
  else lose(failure);
}

// Nothing that was known is left on the page, since any of it may have changed.
function lose(error) {
  stream.abort();
  clearTimeout(timer);
  timer = setTimeout(connect, retryPause);
  show({
    status: ['NonCompliant', 'Disconnected'],
    alert: banner('Connection to the dashboard lost.', explain(error)),
    blank: h('div.blank', icon('Unknown'), h('h1', 'The state of the fleet is unknown'), h('p', 'This page keeps trying, and comes back by itself.')),
  });
}

function askToSignIn(methods) {
  clearTimeout(timer);
  dismiss();
  user = undefined;
  const first = !document.getElementById('sign-in');
  show({blank: signInPage(methods, connect)});
  if (first) main.querySelector('#oidc, input').focus();
}

function draw(view) {
  const {path, kind, names, query} = route();
  const lost = view.stale?.reason === 'ConnectionLost';
  if (!view.user) noteLocal();
  if (user && user !== view.user) main.replaceChildren(); // Someone else has signed in, in another tab.
  if (!view.bar) dismiss();
  user = view.user;
  if (kind === 'fleet') sessionStorage.fleet = fleetLink(Object.fromEntries(query));
  sessionStorage.removeItem('wanted');
  setClock(view.time);
  show({
    status: view.stale ? ['NonCompliant', 'Not current'] : ['Compliant', 'Live'],
    hub: view.hub,
    alert: view.stale && banner(lost ? 'Connection to the hub lost.' : 'The hub controller is not running.', view.stale.message),
    content: [view.gaps?.length > 0 && gaps(view.gaps), pages[kind](view, ...names)],
  });
  arrive({page: `${path} ${parameter('cluster')}`, narrowed: parameter('reason') + parameter('like')});
}

// Draws a page's content, or a blank that stands in for it. Whoever is not signed in has no status.
function show({status: [state, label] = [], hub, alert, content, blank}) {
  const name = state && route().names.join('/');
  if (!content) leave();
  document.title = [state !== 'Compliant' && label, state ? name || 'Fleet' : 'Sign in', 'Barkeep'].filter(Boolean).join(' · ');
  fill(trail, state && h('a', {href: (name && sessionStorage.fleet) || fleetLink()}, 'Fleet'), name && h('span', name));
  fill(connection, hub && h('span.hub', {title: 'The API server of the hub'}, hub), state && h(`span.pulse.${state}`, label));
  fill(person, account(user));
  fill(alerts, alert);
  main.style.minHeight = '';
  keepingFocus(() => fill(main, content ?? blank));
  feedLog();
  feedRevisions();
}

const banner = (title, message) => h('div.banner', icon('NonCompliant'), h('p', h('strong', title), ' ', prose(capital(message))));

// Which namespaces are shown is said at once. The other gaps are a click away.
function gaps(all) {
  const namespaces = all.find(gap => gap.part === 'Namespaces');
  return h('details.gaps',
    h('summary', h('strong', 'You see part of the fleet.'), ' ', h('span.muted', namespaces ? `${capital(namespaces.message)}.` : 'Some of it takes more rights.')),
    h('ul', all.filter(gap => gap !== namespaces || all.length === 1).map(gap => h('li', `${capital(gap.message)}.`))));
}

// A control with a name sets that parameter of the address.
function setParameter({target}) {
  const value = target.type === 'checkbox' ? target.checked && 'true' : target.value;
  const paging = target.closest('.filters') ? {page: '', barPage: '', like: ''} : {};
  history.replaceState(history.state, '', here({...paging, [target.name]: value}));
  connect();
}

function setTheme(name) {
  if (name) document.documentElement.dataset.theme = name;
}

theme.addEventListener('click', () => {
  const current = document.documentElement.dataset.theme ?? (matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light');
  localStorage.theme = current === 'dark' ? 'light' : 'dark';
  setTheme(localStorage.theme);
});
skip.addEventListener('click', event => {
  event.preventDefault(); // The address has no room for an anchor.
  main.focus();
});
person.addEventListener('click', ({target}) => target.matches('#sign-out') && signOut().then(connect, lose));
main.addEventListener('click', ({target}) => target.matches('button[data-action]') && openDialog(target));
main.addEventListener('input', event => event.target.closest('.filters') && setParameter(event));
main.addEventListener('change', event => event.target.closest('.options') && setParameter(event));
main.addEventListener('submit', event => {
  if (!event.target.matches('.choose')) return;
  event.preventDefault();
  location.hash = here({cluster: event.target.elements.cluster.value.trim(), container: '', previous: ''});
});
main.addEventListener('keydown', moveInMap);
addEventListener('keydown', event => {
  if (event.key !== '/' || event.target.matches('input, dialog *')) return;
  event.preventDefault();
  main.querySelector('.filters input')?.focus();
});
addEventListener('hashchange', () => {
  leave();
  dismiss();
  connect();
});
document.addEventListener('visibilitychange', connect);
setTheme(localStorage.theme);
restoreAddress();
connect();
