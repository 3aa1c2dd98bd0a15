-- Creates links, each to a destination of its own.
-- Arguments: the API key, and the start of the destinations.
local head, stem
local n = 100000000 -- nine digits throughout, so that the length is fixed

function init(args)
  stem = '{"url":"' .. args[2]
  head = "POST /api/v1/links HTTP/1.1\r\nHost: " .. wrk.headers["Host"] ..
    "\r\nAuthorization: Bearer " .. args[1] ..
    "\r\nContent-Type: application/json\r\nContent-Length: " .. (#stem + 11) .. "\r\n\r\n"
end

function request()
  n = n + 1
  return head .. stem .. n .. '"}'
end
