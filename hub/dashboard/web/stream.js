// Reads server-sent events. Unlike EventSource it can POST, and passes on why it was refused.

export class Refusal extends Error {}

export async function send(url, options) {
  const response = await fetch(url, options);
  if (response.ok) return response;
  // A proxy in front of the dashboard answers with a whole page.
  const plain = response.headers.get('Content-Type')?.startsWith('text/plain');
  const message = plain ? (await response.text()).trim() : `A server on the way answered with status ${response.status}.`;
  throw Object.assign(new Refusal(message), {status: response.status});
}

export async function* events(url, options) {
  const response = await send(url, options);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = '';
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const complete = (rest + chunk.value).split('\n\n');
    rest = complete.pop();
    for (const event of complete) yield JSON.parse(event.slice('data: '.length));
  }
}

let silence = 'No answer: the dashboard may be restarting, or the network may be down.';

// Says that the dashboard is one that the person has started themselves.
export function noteLocal() {
  silence = 'No answer: check that `barkeep dashboard` is still running.';
}

export const explain = error => (error instanceof Refusal ? error.message : silence);

// Returns a function to call after each drawing. It runs start(element, signal) for the element
// with this id, again whenever its data-version changes, and aborts that when the element has left the page.
export function feeder(id, start) {
  let fed, version, stop;
  return () => {
    const element = document.getElementById(id);
    if (element === fed && element?.dataset.version === version) return;
    stop?.abort();
    [fed, version, stop] = [element, element?.dataset.version, new AbortController()];
    if (element) start(element, stop.signal);
  };
}
