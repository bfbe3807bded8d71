// The tab of the newest panorama, with the candidates and the words.

import { byId, definitions, element, fill, percent } from "./dom.js";
import { state, watch } from "./state.js";

const image = Object.assign(new Image(), { alt: "The robot's newest panorama. Its centre is ahead." });

export function showCamera() {
  watch(["view", "tab"], () => {
    const { view } = state;
    if (state.tab !== "camera") return; // a hidden picture would still use the network
    if (!view) {
      fill(byId("camera"), element("p", "muted", "No panorama yet. One comes when the robot next looks around."));
      return;
    }
    const source = `/pictures/panorama?version=${view.version}`;
    if (image.getAttribute("src") !== source) image.src = source;
    const marks = view.candidates.map(({ place, across }, index) => {
      const mark = element("span", place === view.chosen ? "candidate chosen" : "candidate", `${index + 1}`);
      mark.style.left = `${Math.min(Math.max(across, 3), 97)}%`;
      return mark;
    });
    const candidates = view.candidates.map(({ place, metres }, index) => {
      const share = view.probabilities?.[place];
      const facts = [`${metres.toFixed(1)} m`, share !== undefined && percent(share), place === view.chosen && "chosen"];
      return [`${index + 1}`, facts.filter(Boolean).join(" · ")];
    });
    const words = Object.entries(view.words).map(([side, seen]) => [side, seen.join(", ")]);
    fill(
      byId("camera"),
      element("figure", "panorama", image, ...marks),
      element("h2", "", "Words"),
      words.length ? definitions(words) : element("p", "muted", "The policy has read no words in this picture."),
      element("h2", "", "Candidates"),
      definitions(candidates),
    );
  });
}
