// `require` cannot wait, as load.ts does. The check must come first, because an old version fails to link.
require("../check-peers.js").checkPeers("ai-sdk");
module.exports = require("./index.js");
