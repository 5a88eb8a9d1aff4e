name: custom
title: The stated bound
bound: null
mode: in mean
power: null
params: {}
assumptions: {}
