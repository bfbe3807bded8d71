// The tab of what the camera sees now. The console takes frames only while this tab is open.

import { byId } from "./dom.js";
import { load } from "./pictures.js";
import { state, watch } from "./state.js";

let isLoading = false;

const isLive = () => state.tab === "camera" && state.connected && Boolean(state.camera.version);

async function showFrame() {
  const waitingText = state.connected ? "Waiting for the camera…" : "";
  byId("camera-note").textContent = isLive() ? "What the robot sees now." : state.camera.problem ?? waitingText;
  if (!isLive()) byId("camera-frame").replaceChildren();
  if (!isLive() || isLoading) return; // a slow network skips frames
  const image = Object.assign(new Image(), { alt: "The robot's camera" });
  isLoading = true;
  const hasCome = await load(image, `camera?version=${state.camera.version}`);
  isLoading = false;
  if (hasCome && isLive()) byId("camera-frame").replaceChildren(image);
}

export function showCamera() {
  watch(["camera", "tab", "connected"], showFrame);
}
