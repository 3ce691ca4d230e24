-- Word counts, trees and a matrix, for profiles that workload.lua is then run with.
local words = {}
for i = 1, 20000 do words[i] = string.format("w%x", i * 7919 % 1201) end
local counts, names = {}, {}
for word in table.concat(words, " "):gmatch("%w+") do counts[word] = (counts[word] or 0) + 1 end
for word in pairs(counts) do table.insert(names, word:lower() .. counts[word]) end
table.sort(names)
table.sort(words, function(a, b) return #a < #b or #a == #b and a < b end)

local Node = { __index = {} }
function Node.__index:size() return 1 + (self.left and self.left:size() + self.right:size() or 0) end
local function tree(depth)
  if depth == 0 then return setmetatable({}, Node) end
  return setmetatable({ left = tree(depth - 1), right = tree(depth - 1) }, Node)
end

local rows, sum = {}, 0
for i = 1, 200 do
  rows[i] = {}
  for j = 1, 200 do rows[i][j] = i * j % 17 / 3 end
end
for _, row in ipairs(rows) do
  for j, value in ipairs(row) do sum = sum + math.floor(value * rows[j][1]) // 2 end
end
print(names[1], words[1], tree(14):size(), sum)
