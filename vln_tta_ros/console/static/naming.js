// The dialog that gives, changes or removes a name. It is not modal, so Stop stays usable.

import { send } from "./connection.js";
import { byId, toast } from "./dom.js";

let isSaving = false;

/** Opens the dialog for a name, for a remembered place, or with null for the robot's spot. */
export function editName(match) {
  const name = match?.name ?? "";
  const where = match ? "this place" : "the robot's spot";
  byId("name-title").textContent = name ? `Rename '${name}'` : `Name ${where}`;
  byId("name-text").value = name;
  byId("name-error").textContent = "";
  byId("name-remove").hidden = !name;
  byId("name-remove").onclick = () => submit({ do: "remove", name });
  byId("name-cancel").onclick = () => byId("name-dialog").close();
  byId("name-form").onsubmit = (event) => {
    event.preventDefault();
    const typed = byId("name-text").value;
    submit(name ? { do: "rename", name, new_name: typed } : { do: "name", name: typed, place: match?.place ?? "" });
  };
  byId("name-dialog").show();
  byId("name-text").select();
}

async function submit(command) {
  if (isSaving) return;
  isSaving = true;
  const { error } = await send(command);
  isSaving = false;
  byId("name-error").textContent = error ?? "";
  if (error) return;
  byId("name-dialog").close();
  toast(command.do === "remove" ? "The name is removed." : "The name is saved.");
}
