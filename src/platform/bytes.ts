// The build makes each use of the global `Buffer` an import from here.
export { Buffer, isUtf8 } from "node:buffer";
