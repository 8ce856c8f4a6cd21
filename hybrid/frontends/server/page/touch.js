// A phone's controls: buttons that stand for keys, and a drag across the picture to turn.

export function listenToTouches(stage, press, release, turnBy) {
  for (const button of document.querySelectorAll("#touch button")) {
    button.onpointerdown = (event) => {
      event.preventDefault();
      press(button.dataset.code);
    };
    button.onpointerup = button.onpointercancel = button.onpointerleave = () => release(button.dataset.code);
  }
  const lastAt = new Map();
  stage.onpointerdown = (event) => lastAt.set(event.pointerId, event.clientX);
  stage.onpointermove = (event) => {
    if (event.pointerType !== "touch" || !lastAt.has(event.pointerId)) return;
    turnBy(event.clientX - lastAt.get(event.pointerId));
    lastAt.set(event.pointerId, event.clientX);
  };
  stage.onpointerup = stage.onpointercancel = (event) => lastAt.delete(event.pointerId);
}
