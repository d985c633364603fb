// Keeps a person's place: the focus through every drawing, and the scroll position through Back and reload.

const main = document.getElementById('page');
const controls = 'a[href], button, input, select, summary, [tabindex]';

const cardOf = element => element.closest('.card')?.dataset.card ?? '';

// Rows move, and an element is reused for whatever comes to its position. So a control is known by what it stands for.
function nameOf(element) {
  const own = element.dataset.key ?? element.getAttribute('name') ?? element.getAttribute('href') ?? element.id;
  return [element.parentElement.closest('[data-key]')?.dataset.key, element.tagName, element.classList[0], own].join(' ');
}

// Describes the control that has the focus, if the page has it.
export function focused() {
  const element = document.activeElement;
  return element !== main && main.contains(element) ? {card: cardOf(element), name: nameOf(element)} : undefined;
}

// Gives the focus to such a control or, if it has gone, to what was around it.
export function refocus({card, name}) {
  const same = element => cardOf(element) === card && nameOf(element) === name;
  if (focused() && same(document.activeElement)) return;
  const around = [...main.querySelectorAll('.card')].find(element => cardOf(element) === card);
  ([...main.querySelectorAll(controls)].find(same) ?? around ?? main).focus({preventScroll: true});
}

export function keepingFocus(change) {
  const focus = focused();
  change();
  if (focus) refocus(focus);
}

// Each entry of the browser's history has a number, under which its place is stored. It is unset while no page is drawn.
let entry;
let last;

// Stores the place, before the page is left or emptied.
export function leave() {
  if (entry) sessionStorage[`place ${entry}`] = JSON.stringify({top: scrollY, focus: focused()});
  entry = undefined;
}

// Returns to the place that this entry had, or else brings into view what a link has led to.
export function arrive(next) {
  const before = last;
  last = next;
  if (entry) return;
  if (!history.state?.entry) history.replaceState({entry: `${Date.now()}`}, '');
  entry = history.state.entry;
  // A drawing leaves alone the field that has the focus, which Back must not.
  for (const field of main.querySelectorAll('input')) Object.assign(field, {value: field.defaultValue, checked: field.defaultChecked});
  for (const field of main.querySelectorAll('select')) field.value = field.querySelector('[selected]')?.value ?? '';
  const stored = JSON.parse(sessionStorage[`place ${entry}`] ?? 'null');
  if (stored) return restore(stored);
  if (before && before.page !== next.page) {
    main.focus({preventScroll: true});
    scrollTo(0, 0);
  }
  if (next.narrowed && before?.narrowed !== next.narrowed) main.querySelector('.filters')?.closest('.card').scrollIntoView({block: 'nearest'});
}

function restore({top, focus}) {
  // The log and the history come later, so the page may not have its height yet.
  main.style.minHeight = `${top + innerHeight - main.offsetTop}px`;
  scrollTo(0, top);
  if (focus) refocus(focus);
}

history.scrollRestoration = 'manual';
addEventListener('pagehide', leave);
