-- Creates links, each to a destination of its own.
-- Arguments: the API key, a body in which # (twice at most) stands for the request's number, and optionally:
-- another route, in which # stands for that number's remainder by 200, and a stem for idempotency keys.
local heads, body, stem = {}, nil, nil
local routes = 200
local n = 100000000 -- nine digits throughout, so that the length is fixed

function init(args)
  body = args[2]:gsub("%%", "%%%%"):gsub("#", "%%d")
  stem = args[4]
  for i = 0, routes - 1 do
    local route = (args[3] or "/links"):gsub("#", i)
    heads[i] = "POST /api/v1" .. route .. " HTTP/1.1\r\nHost: " .. wrk.headers["Host"] ..
      "\r\nAuthorization: Bearer " .. args[1] ..
      "\r\nContent-Type: application/json\r\nContent-Length: " .. #body:format(n, n) .. "\r\n"
  end
end

function request()
  n = n + 1
  -- Keys come in no order, as the UUIDs that clients send do.
  local key = stem and "Idempotency-Key: " .. math.random(1e9) .. stem .. n .. "\r\n" or ""
  return heads[n % routes] .. key .. "\r\n" .. body:format(n, n)
end
