// Builds elements, and brings those on the page up to date. A string only ever becomes a text node.

const svgTags = new Set(['svg', 'path', 'rect']);

// h('a.chip', {href}, 'text') makes an element. The attributes are optional. A child that is absent
// leaves a placeholder, so that its siblings keep their positions for patch.
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split('.');
  const element = svgTags.has(tag) ? document.createElementNS('http://www.w3.org/2000/svg', tag) : document.createElement(tag);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined && value !== false) element.setAttribute(name, value === true ? '' : value);
  }
  element.classList.add(...classes);
  for (const child of children.flat(Infinity)) element.append(child || child === 0 ? child : new Comment());
  return element;
}

// Gives an element new children with as few changes as it can, which keeps focus, selection and scrolling.
export function fill(element, ...children) {
  patchChildren(element, h('div', children));
}

function patchChildren(old, next) {
  const olds = [...old.childNodes];
  const nexts = [...next.childNodes];
  nexts.forEach((child, i) => (olds[i] ? patch(olds[i], child) : old.append(child)));
  olds.slice(nexts.length).forEach(child => child.remove());
}

// An element with data-source is filled by someone else, and stands for as long as its source does.
function patch(old, next) {
  if (old.nodeName !== next.nodeName || old.dataset?.source !== next.dataset?.source) {
    old.replaceWith(next);
  } else if (!(old instanceof Element)) {
    if (old.data !== next.data) old.data = next.data;
  } else if (old.dataset.source) {
    patchAttributes(old, next);
  } else {
    if (old.open) next.open = true;
    const {value, checked} = next;
    if (!old.isEqualNode(next)) {
      patchAttributes(old, next);
      patchChildren(old, next);
    }
    // What is typed into a form stays until it is submitted.
    if (old.matches(':is(input, select):not(:focus, form *)')) Object.assign(old, {value, checked});
  }
}

function patchAttributes(old, next) {
  for (const name of old.getAttributeNames()) {
    if (!next.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const {name, value} of next.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
}
