// Signing in to the hosted dashboard, and out.

import {h} from './dom.js';
import {explain, send} from './stream.js';
import {prose} from './widgets.js';

// Returns the ways to sign in. The dashboard on a person's own machine has none.
export const signInMethods = signal => send('auth/methods', {signal}).then(response => response.json()).catch(() => undefined);

// A sign-in that leaves the page comes back without the part of the address after the #.
export const keepAddress = () => sessionStorage.setItem('wanted', location.hash);

export function restoreAddress() {
  if (sessionStorage.wanted && !location.hash) history.replaceState(null, '', sessionStorage.wanted);
  sessionStorage.removeItem('wanted');
}

const insecure = 'This page came over plain HTTP, where others could read a token, so none is sent. Use HTTPS, or `kubectl port-forward`.';

export function signInPage({oidc}, signedIn) {
  const token = h('input', {type: 'password', name: 'token', required: true, autocomplete: 'off', disabled: !isSecureContext});
  const form = h('form', {id: 'sign-in'},
    h('label.field', 'Kubernetes token', token),
    h('p.muted', 'As printed by ', h('code', 'kubectl create token'), ' on the hub.'),
    h(oidc ? 'button' : 'button.primary', {type: 'submit', disabled: !isSecureContext}, 'Sign in with a token'));
  const fail = message => form.append(h('p.failure', {role: 'alert'}, prose(message)));
  if (!isSecureContext) fail(insecure);
  form.addEventListener('submit', async event => {
    event.preventDefault();
    if (!isSecureContext) return;
    form.querySelector('.failure')?.remove();
    try {
      await send('auth/token', {method: 'POST', body: token.value});
      token.value = '';
      signedIn();
    } catch (error) {
      fail(explain(error));
      token.select();
    }
  });
  return h('section.card.sign-in', {'data-source': 'auth/methods'},
    h('img', {src: 'icon.svg', alt: '', width: 44, height: 44}),
    h('h1', 'Sign in to Barkeep'),
    h('p.muted', 'You will see what your rights on the hub allow.'),
    oidc && [h('a.button.primary', {id: 'oidc', href: 'auth/oidc'}, 'Use single sign-on'), h('p.or', 'or')],
    form);
}

export const account = user => user && [
  h('span', {id: 'user', title: user}, user),
  h('button', {id: 'sign-out', type: 'button'}, 'Sign out'),
];

// Whoever comes to this tab next starts afresh.
export async function signOut() {
  await send('auth/sign-out', {method: 'POST'});
  sessionStorage.clear();
  history.replaceState(null, '', '#/');
}
