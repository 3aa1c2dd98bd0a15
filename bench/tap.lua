-- Taps links as phones behind a proxy would, each tap from a random address.
-- Arguments: a file of paths, "true" to take them in turn, and a seed.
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

local random, paths, tails, octets = math.random, {}, {}, {}
local inTurn, turn = false, 0

function init(args)
  for path in io.lines(args[1]) do
    paths[#paths + 1] = path
  end
  inTurn = args[2] == "true"
  math.randomseed(tonumber(args[3]))
  for i = 0, 255 do
    octets[i] = "." .. i
  end
  for _, agent in ipairs(agents) do
    for _, network in ipairs(networks) do
      tails[#tails + 1] = " HTTP/1.1\r\nHost: " .. wrk.headers["Host"] .. "\r\nUser-Agent: " .. agent ..
        "\r\nAccept: text/html,*/*;q=0.8\r\nAccept-Language: en-IN,en;q=0.9\r\nX-Forwarded-For: " .. network
    end
  end
end

function request()
  turn = inTurn and turn % #paths + 1 or random(#paths)
  return "GET " .. paths[turn] .. tails[random(#tails)] ..
    octets[random(0, 255)] .. octets[random(0, 255)] .. octets[random(1, 254)] .. "\r\n\r\n"
end
