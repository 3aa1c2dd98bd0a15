-- Taps links as phones behind a proxy would, each tap from a random address.
-- Arguments: a file of paths, "true" to take them in turn, a seed, where to start, and a manner.
local function android(device, browser)
  return "Mozilla/5.0 (Linux; Android " .. device .. ") AppleWebKit/537.36 (KHTML, like Gecko) " .. browser
end

local function iphone(system, browser)
  return "Mozilla/5.0 (iPhone; CPU iPhone OS " .. system .. " like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) " .. browser
end

local agents = {}
for v = 128, 143 do
  local chrome = "Chrome/" .. v .. ".0.0.0 Mobile Safari/537.36"
  local ios = 16 + v % 3 .. "_" .. v % 7
  table.insert(agents, android("10; K", chrome))
  table.insert(agents, android("10; K", "SamsungBrowser/" .. v - 114 .. ".0 " .. chrome))
  table.insert(agents, android("14; SM-A" .. v .. "E Build/UP1A.231005.007; wv", "Version/4.0 " .. chrome))
  table.insert(agents, iphone(ios, "Version/" .. ios:gsub("_", ".") .. " Mobile/15E148 Safari/604.1"))
end

-- First bytes under which every address is public.
local networks = { 27, 49, 59, 106, 117, 122, 157, 182, 223 }

local random, tails, octets = math.random, {}, {}
local inTurn, guessing = false, false

-- The paths stay in one string. Lua stalls for a fifth of a second over a table of millions.
local paths, at = "", 0

local function nextPath()
  local first = paths:find("\n", at + 1, true) + 1
  if first > #paths then
    first = 2
  end
  at = paths:find("\n", first, true) - 1
  return paths:sub(first, at)
end

function init(args)
  paths = "\n" .. io.open(args[1]):read("*a")
  inTurn = args[2] == "true"
  math.randomseed(tonumber(args[3]))
  for _ = 1, tonumber(args[4]) do
    at = paths:find("\n", at + 2, true) - 1
  end
  guessing = args[5] == "guessing"
  local closing = args[5] == "closing" and "\r\nConnection: close" or ""
  for i = 0, 255 do
    octets[i] = "." .. i
  end
  for _, agent in ipairs(agents) do
    for _, network in ipairs(networks) do
      tails[#tails + 1] = " HTTP/1.1\r\nHost: " .. wrk.headers["Host"] .. "\r\nUser-Agent: " .. agent .. closing ..
        "\r\nAccept: text/html,*/*;q=0.8\r\nAccept-Language: en-IN,en;q=0.9\r\nX-Forwarded-For: " .. network
    end
  end
end

function request()
  at = inTurn and at or random(0, #paths - 1)
  local path = guessing and string.format("/%07x", random(0xfffffff)) or nextPath()
  return "GET " .. path .. tails[random(#tails)] ..
    octets[random(0, 255)] .. octets[random(0, 255)] .. octets[random(1, 254)] .. "\r\n\r\n"
end
