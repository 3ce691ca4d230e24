-- A small shop: records, sorting, text, closures and a search of a graph.
local state = 7
local function random(limit)
  state = (state * 1103515245 + 12345) % 2147483648
  return state // 65536 % limit + 1
end

local Order = {}
Order.__index = Order
function Order.new(id)
  return setmetatable({ id = id, item = "item" .. random(900), count = random(9),
                        price = random(5000) / 100 }, Order)
end
function Order:total() return self.count * self.price end

for round = 1, 6 do
  local orders, totals, lines = {}, {}, {}
  for id = 1, 8000 do orders[#orders + 1] = Order.new(id) end
  table.sort(orders, function(a, b)
    if a.price ~= b.price then return a.price < b.price end
    return a.id < b.id
  end)
  for _, order in ipairs(orders) do
    totals[order.item] = (totals[order.item] or 0) + order:total()
    lines[#lines + 1] = string.format("%d;%s;%d", order.id, order.item:upper(), order.count)
  end
  local counted = 0
  for _, count in table.concat(lines, "\n"):gmatch("(%u+)%d+;(%d)") do
    counted = counted + tonumber(count)
  end

  local edges, distance, queue = {}, { 0 }, { 1 }
  for node = 1, 15000 do edges[node] = { random(15000), random(15000), random(15000) } end
  for _, node in ipairs(queue) do
    for _, other in ipairs(edges[node]) do
      if not distance[other] then
        distance[other] = distance[node] + 1
        table.insert(queue, other)
      end
    end
  end

  local function steps(n, count)
    if n == 1 then return count end
    return steps(n % 2 == 0 and n // 2 or 3 * n + 1, count + 1)
  end
  local longest = 0
  for n = 1, 2000 do longest = math.max(longest, steps(n + round, 0)) end
  print(orders[1].id, totals.item1, counted, #queue, longest)
end
