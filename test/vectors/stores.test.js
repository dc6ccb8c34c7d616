import { describeStores } from "../support/each-store.js";
import { STORES } from "../support/stores.js";
import { testVectorsIn } from "./each-store.js";

describeStores(STORES, testVectorsIn);
