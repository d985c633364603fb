// The buttons of a Bar's page. Each says what it would change, and acts once that is confirmed.

import {fill, h} from './dom.js';
import {focused, refocus} from './place.js';
import {route} from './route.js';
import {events, explain} from './stream.js';
import {icon, prose} from './widgets.js';

const outcome = document.getElementById('outcome');

const labels = {approve: 'Approve', retry: 'Retry', undo: 'Undo', suspend: 'Suspend', resume: 'Resume', pin: 'Pin', unpin: 'Unpin'};
// A button that turns into its opposite keeps the focus.
const keys = {resume: 'suspend', unpin: 'pin'};

export function actionButton(action, {cluster, revision, label = labels[action]} = {}) {
  return h(action === 'approve' ? 'button.action.primary' : 'button.action', {
    type: 'button', 'data-action': action, 'data-cluster': cluster, 'data-revision': revision,
    'data-key': [keys[action] ?? action, cluster, revision].join(), 'aria-label': (cluster ?? revision) && `${label}: ${cluster ?? revision}`,
  }, label);
}

export function barButtons({mayAct, problems, bar: {deleting, suspended, rollout}}) {
  const {approval, stage, state, revision, specRevision, lastGoodRevision, blockedRevision} = rollout;
  const failed = state === 'Halted' || (blockedRevision && blockedRevision === specRevision) || problems.some(({reason}) => reason === 'JobFailed');
  return mayAct && !deleting && h('div.actions',
    approval && actionButton('approve', {label: `Approve stage ${stage}`}),
    failed && actionButton('retry'),
    lastGoodRevision && revision === specRevision && actionButton('undo'),
    actionButton(suspended ? 'resume' : 'suspend'));
}

// Opens the dialog for a button of the page.
export function openDialog({dataset: {action, cluster, revision}}) {
  const dialog = h('dialog', {id: 'confirm', 'aria-labelledby': 'confirm-title'});
  const [opener, bar] = [focused(), route().names.join('/')];
  dialog.addEventListener('close', () => {
    dialog.remove();
    if (opener) refocus(opener);
  });
  tell();
  document.body.append(dialog);
  dialog.showModal();
  const order = {action, cluster, revision};
  if (action === 'pin') askForPin(dialog, bar, order);
  else preview(dialog, bar, order);
}

// Takes the dialog and the last outcome off the page.
export function dismiss() {
  document.getElementById('confirm')?.remove();
  tell();
}

function tell(message, state = 'Compliant') {
  const close = h('button', {type: 'button', 'aria-label': 'Dismiss'}, icon('NonCompliant'));
  close.addEventListener('click', () => tell());
  outcome.replaceChildren(...(message ? [h(`div.toast.${state}`, h('p', prose(message)), close)] : []));
}

const heading = (bar, title) => h('header', h('p.muted', bar), h('h2', {id: 'confirm-title'}, title));
const failure = error => h('p.failure', {role: 'alert'}, prose(explain(error)));

function footer(dialog, ...buttons) {
  const cancel = h('button.cancel', {type: 'button'}, 'Cancel');
  cancel.addEventListener('click', () => dialog.close());
  return h('footer', cancel, buttons);
}

async function post(bar, step, order) {
  const options = {method: 'POST', headers: {'Content-Type': 'application/json'}, body: JSON.stringify(order)};
  for await (const answer of events(`api/bars/${bar}/${step}`, options)) return answer;
  throw new Error('The answer was cut off.');
}

function askForPin(dialog, bar, order) {
  const reason = h('input', {name: 'reason', required: true, autocomplete: 'off', placeholder: 'Stock count'});
  const end = h('input', {name: 'until', type: 'datetime-local', max: '9999-12-30T00:00'});
  const body = h('div.body', h('label.field', 'Why, for whoever finds the pin later', reason), h('label.field', 'Until, in your time (optional)', end));
  const form = h('form', body, footer(dialog, h('button.primary', {type: 'submit'}, 'Show what changes')));
  form.addEventListener('submit', async event => {
    event.preventDefault();
    const whole = {...order, reason: reason.value, until: end.value ? new Date(end.value).toISOString() : undefined};
    try {
      showPlan(dialog, bar, whole, await post(bar, 'preview', whole));
    } catch (error) {
      body.querySelector('.failure')?.remove();
      body.append(failure(error));
    }
  });
  dialog.replaceChildren(heading(bar, `Pin cluster ${order.cluster}`), form);
  reason.focus();
}

async function preview(dialog, bar, order) {
  const body = h('div.body', h('p.muted', 'Asking what would change…'));
  dialog.replaceChildren(heading(bar, labels[order.action]), body, footer(dialog));
  dialog.querySelector('.cancel').focus();
  try {
    showPlan(dialog, bar, order, await post(bar, 'preview', order));
  } catch (error) {
    fill(body, failure(error));
  }
}

function showPlan(dialog, bar, order, {title, changes, seen}) {
  const confirm = h('button.confirm.primary', {type: 'button'}, labels[order.action]);
  const body = h('div.body', {id: 'confirm-changes'}, h('ul', changes.map(change => h('li', change))));
  dialog.setAttribute('aria-describedby', body.id);
  dialog.replaceChildren(heading(bar, title), body, footer(dialog, confirm));
  const cancel = dialog.querySelector('.cancel');
  cancel.focus();
  confirm.addEventListener('click', async () => {
    // An order that has gone out cannot be called back.
    cancel.textContent = 'Close';
    cancel.focus();
    Object.assign(confirm, {disabled: true, textContent: 'Waiting for the hub…'});
    try {
      const {done} = await post(bar, 'act', {...order, seen});
      dialog.close();
      if (document.getElementById('user')) tell(`${bar}: ${done}`);
    } catch (error) {
      confirm.remove();
      if (dialog.isConnected) body.append(failure(error));
      else if (document.getElementById('user')) tell(`${bar}: ${explain(error)}`, 'NonCompliant');
    }
  });
}
